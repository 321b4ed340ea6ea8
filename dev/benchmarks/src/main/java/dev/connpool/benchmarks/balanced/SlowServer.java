package dev.connpool.benchmarks.balanced;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.connpool.core.BalancedPool;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolOwner;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.ServerAddress;
import dev.connpool.test.FaultProxy;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Threads ping an SSDB through three proxies, which stand for three servers. One of them slows down and recovers. */
final class SlowServer implements AutoCloseable {
    static final List<String> COLUMNS = List.of(
            "calls/s, healthy",
            "p99 ms, healthy",
            "throughput kept",
            "p99 ms, slowed",
            "s until it has its share again");

    private static final int THREADS = 8;
    private static final int SLOWDOWN = 60;
    private static final byte[] PING = "4\nping\n\n".getBytes(US_ASCII);
    private static final int REPLY_LENGTH = "2\nok\n\n".length();

    private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    private final AtomicInteger turn = new AtomicInteger();
    private final List<FaultProxy> proxies;
    private final List<ConnectionPool<Socket>> pools;
    private final Duration roundTrip;

    /** With {@code balanced} false, the threads take turns among three plain pools. */
    SlowServer(ServerAddress ssdb, Duration roundTrip, boolean balanced) {
        this.roundTrip = roundTrip;
        proxies = Stream.generate(() -> FaultProxy.to(ssdb.host(), ssdb.port()))
                .limit(3)
                .toList();
        proxies.forEach(proxy -> proxy.setRoundTrip(roundTrip));
        PoolSettings settings = PoolSettings.builder().build();
        pools = balanced
                ? List.of(BalancedPool.<FaultProxy, Socket>create("ssdb", proxies, Sockets::new, settings))
                : proxies.stream()
                        .map(proxy -> ConnectionPool.create("ssdb", new Sockets(proxy), settings))
                        .toList();
    }

    private record Sockets(FaultProxy proxy) implements ConnectionFactory<Socket> {
        @Override
        public Socket open() throws IOException {
            ServerAddress address = ServerAddress.parse("proxy", proxy.address(), 0);
            return new Socket(address.host(), address.port());
        }

        @Override
        public boolean isAlive(Socket socket) throws IOException {
            return ping(socket) > 0;
        }
    }

    private record Phase(double callsPerSecond, double p99Millis, double shareOfFirst) {}

    /** A figure for each of {@link #COLUMNS}. The slowed phase begins with the slowdown, so it includes noticing it. */
    double[] measure(Duration slowedFor) throws Exception {
        run(Duration.ofSeconds(1));
        Phase healthy = run(Duration.ofSeconds(2));
        proxies.get(0).setRoundTrip(roundTrip.multipliedBy(SLOWDOWN));
        Phase slowed = run(slowedFor);
        proxies.get(0).setRoundTrip(roundTrip);
        long recoveredAt = System.nanoTime();
        double seconds = 0;
        while (seconds < 30 && run(Duration.ofMillis(200)).shareOfFirst < 0.25) {
            seconds = (System.nanoTime() - recoveredAt) / 1e9;
        }
        return new double[] {
            healthy.callsPerSecond,
            healthy.p99Millis,
            slowed.callsPerSecond / healthy.callsPerSecond,
            slowed.p99Millis,
            seconds
        };
    }

    private Phase run(Duration length) throws Exception {
        long start = System.nanoTime();
        AtomicInteger onFirst = new AtomicInteger();
        Callable<List<Long>> caller = () -> {
            List<Long> nanos = new ArrayList<>();
            for (long begun = start; begun - start < length.toNanos(); begun = System.nanoTime()) {
                int port = pools.get(turn.getAndIncrement() % pools.size()).execute(SlowServer::ping);
                nanos.add(System.nanoTime() - begun);
                onFirst.addAndGet(port == proxies.get(0).port() ? 1 : 0);
            }
            return nanos;
        };
        List<Long> all = new ArrayList<>();
        for (Future<List<Long>> done : threads.invokeAll(Collections.nCopies(THREADS, caller))) {
            all.addAll(done.get());
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        Collections.sort(all);
        return new Phase(
                all.size() / seconds, all.get(all.size() * 99 / 100) / 1e6, onFirst.doubleValue() / all.size());
    }

    /** Gives the port that answered. */
    private static int ping(Socket socket) throws IOException {
        socket.getOutputStream().write(PING);
        if (socket.getInputStream().readNBytes(REPLY_LENGTH).length < REPLY_LENGTH) {
            throw new EOFException();
        }
        return socket.getPort();
    }

    @Override
    public void close() {
        threads.shutdown();
        pools.forEach(PoolOwner::close);
        proxies.forEach(FaultProxy::close);
    }
}
