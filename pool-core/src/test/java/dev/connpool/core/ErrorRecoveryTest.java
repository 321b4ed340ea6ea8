package dev.connpool.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.connpool.core.FakeServer.Connection;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An {@link Error} may fail the call that meets it. It must cost no capacity, and must not stop housekeeping. */
class ErrorRecoveryTest extends PoolFixture {

    @SuppressWarnings("InfiniteRecursion")
    private static void recurse(Runnable step) {
        step.run();
        recurse(step);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void runawayRecursionCostsNoConnection(boolean throughALease) throws InterruptedException {
        try (ConnectionPool<Connection> real =
                ConnectionPool.create("deep", server, sized(2, 2).build())) {
            Runnable step = throughALease ? () -> real.acquire().close() : () -> real.execute(Connection::isClosed);
            List<Throwable> failures = new ArrayList<>();
            for (int i = 0; i < 200; i++) {
                // Each size of stack overflows at another point of the borrow.
                Thread thread = new Thread(
                        null, () -> failures.add(catchThrowable(() -> recurse(step))), "deep", 160_000 + i * 1000L);
                thread.start();
                thread.join();
            }
            assertThat(failures).hasSize(200).hasOnlyElementsOfType(StackOverflowError.class);
            List<Lease<Connection>> all = List.of(real.acquire(), real.acquire());
            assertThat(all).map(Lease::get).doesNotHaveDuplicates().noneMatch(Connection::isClosed);
            all.forEach(Lease::close);
        }
    }

    @Test
    void aCallbackThatOverflowsItsStackLosesItsConnectionOnly() {
        start(sized(1, 1));
        assertThat(catchThrowable(() -> pool.execute(connection -> {
                    throw new StackOverflowError();
                })))
                .isInstanceOf(StackOverflowError.class);
        assertThat(pool.tryAcquire().orElseThrow().get()).isSameAs(server.connections.get(1));
    }

    @Test
    void whileNoThreadCanBeStartedWorkIsPutOffAndNotLost() {
        start(sized(1, 1));
        Lease<Connection> lease = pool.acquire();
        CompletableFuture<Lease<Connection>> waiter = pool.acquireAsync();
        clock.refuseThreads(true);
        lease.discard();
        clock.advance(ofSeconds(1));
        assertThat(waiter).isNotDone();
        clock.refuseThreads(false);
        clock.advance(ofSeconds(1));
        assertThat(waiter.join().get()).isSameAs(server.connections.get(1));
    }

    @Test
    @Tag("slow")
    @Timeout(120)
    void aPoolHealsAfterTheHeapWasFull() throws Exception {
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx32m",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        FullHeap.class.getName())
                .redirectErrorStream(true)
                .start();
        try {
            assertThat(new String(process.getInputStream().readAllBytes(), UTF_8))
                    .contains("every thread is served, 16 can be borrowed, idle ones expire");
        } finally {
            process.destroyForcibly();
        }
    }

    /** Forty threads borrow from sixteen connections while the heap fills up, until they have met many errors. */
    static final class FullHeap {
        private static final AtomicLong ERRORS = new AtomicLong();
        private static volatile boolean stopped;

        @SuppressWarnings("UnusedVariable") // It only has to stay reachable.
        private static volatile Object[] ballast;

        private FullHeap() {}

        public static void main(String[] args) throws InterruptedException {
            ConnectionPool<Object> pool = ConnectionPool.create(
                    "heap",
                    Object::new,
                    sized(0, 16).maxWait(ofMinutes(1)).idleTimeout(ofSeconds(1)).build());
            List<AtomicLong> served = Stream.generate(AtomicLong::new).limit(40).toList();
            List<Thread> threads = served.stream()
                    .map(count -> new Thread(() -> borrowUntilStopped(pool, count)))
                    .toList();
            threads.forEach(thread -> thread.setDaemon(true));
            threads.forEach(Thread::start);
            awaitEach(served);
            while (ERRORS.get() < 40) {
                fillHeap();
            }
            ballast = null;
            awaitEach(served);
            stopped = true;
            for (Thread thread : threads) {
                thread.join();
            }
            Stream.generate(pool::acquire).limit(16).toList().forEach(Lease::close);
            until(() -> pool.stats().idle() + pool.stats().busy() == 0);
            System.out.println("every thread is served, 16 can be borrowed, idle ones expire");
        }

        private static void awaitEach(List<AtomicLong> served) {
            served.forEach(count -> count.set(0));
            until(() -> served.stream().allMatch(count -> count.get() > 100));
        }

        private static void fillHeap() {
            for (int size = 4096; size > 0; size /= 8) {
                try {
                    while (true) {
                        Object[] next = new Object[size];
                        next[0] = ballast;
                        ballast = next;
                    }
                } catch (OutOfMemoryError full) {
                    // Smaller pieces may still fit.
                }
            }
        }

        @SuppressWarnings("ThreadPriorityCheck") // The yield makes the others wait for this connection.
        private static void borrowUntilStopped(ConnectionPool<Object> pool, AtomicLong served) {
            while (!stopped) {
                try (Lease<Object> lease = pool.acquire()) {
                    Thread.yield();
                    if (served.incrementAndGet() % 50 == 0) {
                        lease.discard();
                    }
                } catch (OutOfMemoryError | PoolException | IllegalArgumentException expected) {
                    // The last is try-with-resources meeting the JVM's one preallocated error twice.
                    ERRORS.incrementAndGet();
                }
            }
        }
    }
}
