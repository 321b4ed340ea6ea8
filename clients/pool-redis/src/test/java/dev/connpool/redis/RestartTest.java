package dev.connpool.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.CloseReason;
import dev.connpool.core.PoolSettings;
import dev.connpool.test.RedisDaemon;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisConnectionException;

class RestartTest extends WithRedis {
    private static final int THREADS = 50;
    private static final int CONNECTIONS = 10;
    private static final int RESTARTS = 3;
    private static final int CALLS_BETWEEN = 5000;

    private final AtomicLong answered = new AtomicLong();
    private final AtomicLong failed = new AtomicLong();
    private volatile boolean running = true;
    private long peak;
    private long counts;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void noCallerGetsAnothersReplyAndRedisNeverSeesTooManyConnections(boolean pipelining) throws Exception {
        server = RedisDaemon.start();
        PoolSettings settings =
                PoolSettings.builder().maxActive(CONNECTIONS).maxUses(20).build();
        ExecutorService threads = Executors.newCachedThreadPool();
        connect(builder(CONNECTIONS).pool(settings).autoPipelining(pipelining));
        try {
            List<Future<?>> callers = new ArrayList<>();
            for (int i = 0; i < THREADS; i++) {
                callers.add(threads.submit(() -> call()));
            }
            watch();
            for (int i = 0; i < RESTARTS; i++) {
                server.restart();
                watch();
            }
            running = false;
            for (Future<?> caller : callers) {
                caller.get();
            }
            System.out.printf(
                    "%s replies, %s failures, %s opens; at most %s connections in %s counts%n",
                    answered, failed, stats().opened(), peak, counts);
            assertThat(peak).isBetween(2L, (long) CONNECTIONS);
            assertThat(stats().closed(CloseReason.MAX_USES)).isGreaterThan(stats().borrows() / 40);
            await().until(() -> stats().busy() == 0); // A batch ends just after its last reply.
        } finally {
            running = false;
            threads.shutdown();
        }
    }

    private void call() {
        for (long i = 0; running; i++) {
            String token = Thread.currentThread().getName() + ":" + i;
            try {
                assertThat(echo(token)).isEqualTo(token);
                answered.incrementAndGet();
            } catch (JedisConnectionException whileDown) {
                failed.incrementAndGet();
                LockSupport.parkNanos(1_000_000); // Leaves Redis the processor to start on.
            }
        }
    }

    /** Has Redis list its clients, over and over, until the callers have had their share of replies. */
    private void watch() {
        long target = answered.get() + CALLS_BETWEEN;
        try (Jedis watcher = new Jedis(server.host(), server.port(), config().build())) {
            await().pollInSameThread()
                    .pollInterval(Duration.ofMillis(1))
                    .atMost(Duration.ofMinutes(1))
                    .until(() -> {
                        long ours = watcher.clientList().lines().count() - 1; // All but the watcher.
                        peak = Math.max(peak, ours);
                        counts++;
                        return answered.get() >= target;
                    });
        }
    }
}
