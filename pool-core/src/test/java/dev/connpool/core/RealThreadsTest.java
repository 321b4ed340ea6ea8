package dev.connpool.core;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.core.FakeServer.Connection;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What only the real clock and the shared threads can show. Nothing here depends on how long a step takes. */
class RealThreadsTest {
    private final FakeServer server = new FakeServer();

    private static PoolSettings.Builder patient(int size) {
        return PoolFixture.sized(1, size).maxWait(ofMinutes(1));
    }

    @Test
    void aCrowdOfThreadsOnEightConnectionsAllFinish() throws Exception {
        boolean virtual = Runtime.version().feature() >= 21;
        int crowd = virtual ? 10_000 : 1000;
        ExecutorService threads = virtual
                ? (ExecutorService) Executors.class
                        .getMethod("newVirtualThreadPerTaskExecutor")
                        .invoke(null)
                : Executors.newCachedThreadPool();
        try (ConnectionPool<Connection> pool =
                ConnectionPool.create("crowded", server, patient(8).build())) {
            List<Lease<Connection>> all =
                    Stream.generate(pool::acquire).limit(8).toList();
            List<Future<Boolean>> borrowers = Stream.generate(() -> threads.submit(() -> pool.execute(this::useAlone)))
                    .limit(crowd)
                    .toList();
            PoolFixture.until(() -> pool.stats().waiters() == crowd);
            all.forEach(Lease::close);
            for (Future<Boolean> borrower : borrowers) {
                assertThat(borrower.get()).isTrue();
            }
        } finally {
            threads.shutdown();
        }
    }

    @Test
    void theInvariantsHoldWhileEverythingHappensAtOnce() {
        PoolSettings settings = patient(4).maxUses(50).maxLifetime(ofMillis(30)).build();
        try (ConnectionPool<Connection> pool = ConnectionPool.create("stormy", server, settings)) {
            List<PoolFixture.Background<Boolean>> threads = IntStream.range(0, 12)
                    .mapToObj(seed -> PoolFixture.inBackground(() -> storm(pool, new Random(seed))))
                    .toList();
            assertThat(threads).map(PoolFixture.Background::result).containsOnly(true);
            assertThat(pool.stats().borrows()).isEqualTo(12 * 3000);
        }
        assertThat(server.mostAtOnce).hasValueLessThanOrEqualTo(4);
        assertThat(server.connections).allSatisfy(it -> assertThat(it.closes).hasValue(1));
    }

    private boolean storm(ConnectionPool<Connection> pool, Random random) {
        boolean alone = true;
        for (int i = 0; i < 3000; i++) {
            try (Lease<Connection> lease = pool.acquire()) {
                alone &= useAlone(lease.get());
                switch (random.nextInt(200)) {
                    case 0 -> lease.discard();
                    case 1 -> pool.evictAll();
                    case 2 -> pool.resize(1 + random.nextInt(4));
                    default -> {}
                }
            }
        }
        return alone;
    }

    @SuppressWarnings("ThreadPriorityCheck") // the yield only invites a second holder
    private boolean useAlone(Connection connection) {
        boolean alone = connection.holders.incrementAndGet() == 1;
        Thread.yield();
        alone &= !connection.isClosed();
        connection.holders.decrementAndGet();
        return alone;
    }

    @Test
    void anOverdueOpenIsInterrupted() throws InterruptedException {
        CountDownLatch interrupted = new CountDownLatch(1);
        server.beforeOpen = () -> {
            try {
                new CountDownLatch(1).await();
            } finally {
                interrupted.countDown();
            }
        };
        try (ConnectionPool<Connection> pool = ConnectionPool.create(
                "hung", server, patient(1).openTimeout(ofMillis(20)).build())) {
            interrupted.await();
            assertThat(pool.isAvailable()).isFalse();
        }
    }

    @Test
    void noThreadOutlivesTheLastPool() {
        ConnectionPool<Connection> first =
                ConnectionPool.create("first", server, patient(2).build());
        KeyedPool<String, Connection> last =
                KeyedPool.create("last", key -> server, patient(2).build());
        first.close();
        last.execute("a", this::useAlone);
        assertThat(poolThreads()).isNotEmpty().allMatch(Thread::isDaemon);
        last.close();
        PoolFixture.until(() -> poolThreads().isEmpty());
    }

    private static List<Thread> poolThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("connpool-"))
                .toList();
    }

    @Test
    void aFactoryRunsWithItsCreatorsClassLoaderWhichIsLetGoOnClose() {
        try (ConnectionPool<Connection> keepsTheThreads =
                ConnectionPool.create("other", server, patient(1).build())) {
            WeakReference<ClassLoader> loader = useAndCloseAPoolUnderItsOwnLoader();
            PoolFixture.until(() -> {
                System.gc();
                return loader.get() == null;
            });
            assertThat(keepsTheThreads.isAvailable()).isTrue();
        }
    }

    private static WeakReference<ClassLoader> useAndCloseAPoolUnderItsOwnLoader() {
        ClassLoader before = Thread.currentThread().getContextClassLoader();
        ClassLoader loader = new ClassLoader(before) {};
        Thread.currentThread().setContextClassLoader(loader);
        try (ConnectionPool<ClassLoader> pool = ConnectionPool.create(
                "webapp",
                () -> Thread.currentThread().getContextClassLoader(),
                patient(4).build())) {
            assertThat(pool.<ClassLoader, RuntimeException>execute(seen -> seen))
                    .isSameAs(loader);
        } finally {
            Thread.currentThread().setContextClassLoader(before);
        }
        return new WeakReference<>(loader);
    }

    /** Stands for an application's own code, and is defined anew by a loader of its own. */
    public static final class Application implements Supplier<ConnectionPool<String>> {
        @Override
        public ConnectionPool<String> get() {
            return ConnectionPool.create(
                    "first", String::new, PoolSettings.builder().build());
        }
    }

    @Test
    void theClassLoaderOfTheCodeThatStartedTheThreadsIsLetGoWhileTheyLiveOn() throws Exception {
        PoolFixture.until(() -> poolThreads().isEmpty());
        List<WeakReference<ClassLoader>> loader = new ArrayList<>();
        try (Scheduler keepsTheThreads = startThreadsFromAnApplicationAndCloseItsPool(loader)) {
            PoolFixture.until(() -> {
                System.gc();
                return loader.get(0).get() == null;
            });
            assertThat(poolThreads()).isNotEmpty();
        }
    }

    private static Scheduler startThreadsFromAnApplicationAndCloseItsPool(List<WeakReference<ClassLoader>> loader)
            throws Exception {
        byte[] code;
        try (InputStream in = Application.class.getResourceAsStream("RealThreadsTest$Application.class")) {
            code = in.readAllBytes();
        }
        var own = new ClassLoader(RealThreadsTest.class.getClassLoader()) {
            Class<?> define() {
                return defineClass(Application.class.getName(), code, 0, code.length);
            }
        };
        loader.add(new WeakReference<>(own));
        Supplier<?> application = (Supplier<?>) own.define().getConstructor().newInstance();
        try (PoolOwner first = (PoolOwner) application.get()) {
            return Scheduler.shared();
        }
    }

    @Test
    void manyServersThatNeverAnswerDelayNoPoolThatWorksOrReconnects() {
        CountDownLatch answer = new CountDownLatch(1);
        AtomicInteger hanging = new AtomicInteger();
        ConnectionFactory<String> unresponsive = () -> {
            hanging.incrementAndGet();
            answer.await();
            return "late";
        };
        PoolSettings settings = patient(2).openTimeout(ofMinutes(1)).build();
        try (ConnectionPool<Connection> works = ConnectionPool.create("works", server, settings);
                KeyedPool<Integer, String> keyed = KeyedPool.create("unresponsive", key -> unresponsive, settings)) {
            try {
                IntStream.range(0, 500).forEach(key -> keyed.acquireAsync(key).cancel(false));
                PoolFixture.until(() -> hanging.get() == 500);
                Lease<Connection> lost = works.acquire();
                server.goDown();
                lost.discard();
                PoolFixture.until(() -> !works.isAvailable());
                server.comeBack();
                try (Lease<Connection> first = works.acquire();
                        Lease<Connection> second = works.acquire()) {
                    assertThat(first.get().dead || second.get().dead).isFalse();
                }
                assertThat(hanging).as("one thread for each").hasValue(500);
            } finally {
                answer.countDown();
            }
        }
    }
}
