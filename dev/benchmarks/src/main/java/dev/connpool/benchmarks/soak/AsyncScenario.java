package dev.connpool.benchmarks.soak;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Bursts of asynchronous borrows of sockets to Redis. Many are cancelled or time out, about when their turn comes. */
final class AsyncScenario extends RedisServerScenario {
    private static final int BURST = 2 * Environment.MAX_ACTIVE;

    /** About as long as a burst takes. */
    private static final int RACE_MICROS = 2000;

    private final ExecutorService io = Executors.newFixedThreadPool(BURST);
    private final AtomicInteger writing = new AtomicInteger();
    private final ConnectionPool<Line> pool;

    AsyncScenario(Environment environment) throws IOException {
        super("async", environment);
        environment.closeAtEnd((AutoCloseable) io::shutdownNow);
        pool = environment.closeAtEnd(ConnectionPool.create("async", () -> new Line(proxy.port()), Environment.POOL));
    }

    @Override
    void call(int worker, Random random) {
        List<CompletableFuture<?>> toCancel = new ArrayList<>();
        List<CompletableFuture<?>> results = new ArrayList<>();
        for (int i = 0; i < BURST; i++) {
            long micros = random.nextInt(RACE_MICROS);
            boolean timesOut = random.nextInt(4) == 0;
            CompletableFuture<?> borrow;
            if (random.nextBoolean()) {
                var lease = pool.acquireAsync();
                borrow = lease;
                results.add(lease.thenCompose(held -> write(held.get()).whenComplete((done, failure) -> {
                    if (failure == null) {
                        held.close();
                    } else {
                        held.discard();
                    }
                })));
            } else {
                boolean workTimesOut = random.nextInt(50) == 0;
                // Only the copy times out, so the write goes on, on a connection that the pool must not lend again.
                borrow = pool.executeAsync(
                        line -> workTimesOut ? write(line).copy().orTimeout(micros, MICROSECONDS) : write(line));
                results.add(borrow);
            }
            if (timesOut) {
                results.add(borrow.orTimeout(micros, MICROSECONDS));
            } else if (random.nextBoolean()) {
                toCancel.add(borrow);
            }
        }
        LockSupport.parkNanos(MICROSECONDS.toNanos(random.nextInt(RACE_MICROS)));
        toCancel.forEach(borrow -> borrow.cancel(false));
        results.stream().distinct().forEach(this::await);
    }

    private void await(CompletableFuture<?> result) {
        Throwable failure = result.handle((value, e) -> e).join();
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
        if (cause == null) {
            tally.count("futures completed");
        } else if (cause instanceof CancellationException || cause instanceof TimeoutException) {
            tally.count("futures cancelled or timed out");
        } else if (cause instanceof PoolException || cause instanceof UncheckedIOException) {
            tally.count("futures failed");
        } else {
            throw new CompletionException(cause);
        }
    }

    /** It reports violations itself, since nobody sees the result of work whose future was cancelled. */
    private CompletableFuture<@Nullable Void> write(Line line) {
        if (!line.inUse.compareAndSet(false, true)) {
            tally.violation("a connection has two holders, or was lent again after a failure", line.socket.toString());
        }
        long write = ledger.next();
        writing.incrementAndGet();
        return CompletableFuture.runAsync(
                () -> {
                    try {
                        String echo = line.pushAndEcho(write);
                        if (!echo.equals(Long.toString(write))) {
                            tally.violation("a borrower got another's reply", echo + " for " + write);
                        }
                        ledger.acknowledged(write);
                        line.inUse.set(false);
                    } catch (IOException e) {
                        ledger.unknown(write);
                        throw new UncheckedIOException(e);
                    } finally {
                        writing.decrementAndGet();
                    }
                },
                io);
    }

    @Override
    void awaitWrites() throws InterruptedException {
        while (writing.get() > 0) {
            Thread.sleep(10);
        }
    }

    @Override
    ConnectionPool<Line> client() {
        return pool;
    }

    /** A bare socket, because Jedis would connect again by itself after the pool has closed it. */
    static final class Line implements AutoCloseable {
        final AtomicBoolean inUse = new AtomicBoolean();
        private final Socket socket;
        private final BufferedReader replies;

        Line(int port) throws IOException {
            socket = new Socket(InetAddress.getLoopbackAddress(), port);
            socket.setSoTimeout((int) Environment.NETWORK_TIMEOUT.toMillis());
            replies = new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
        }

        String pushAndEcho(long number) throws IOException {
            socket.getOutputStream()
                    .write("RPUSH %s %d\r\nECHO %2$d\r\n"
                            .formatted(WRITES, number)
                            .getBytes(US_ASCII));
            reply(":");
            reply("$");
            return reply("");
        }

        private String reply(String type) throws IOException {
            String line = replies.readLine();
            if (line == null || !line.startsWith(type)) {
                throw new IOException("Redis answered " + line);
            }
            return line;
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }
    }
}
