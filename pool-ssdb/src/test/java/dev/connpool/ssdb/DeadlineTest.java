package dev.connpool.ssdb;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.ServerAddress;
import dev.connpool.test.EmbeddedSsdb;
import dev.connpool.test.FaultProxy;
import java.io.EOFException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A call and its retries share one max-wait and one network-timeout. Each borrow takes 6 s on the test's clock. */
class DeadlineTest {
    private static final Duration NETWORK_TIMEOUT = ofSeconds(30);

    @AutoClose
    private final EmbeddedSsdb server = EmbeddedSsdb.open();

    @AutoClose
    private final FaultProxy proxy = FaultProxy.to("127.0.0.1", server.port());

    @AutoClose
    private final ConnectionPool<SsdbConnection> pool = ConnectionPool.create(
            "ssdb",
            new SsdbConnectionFactory(
                    new ServerAddress("127.0.0.1", proxy.port()),
                    "",
                    ofSeconds(10),
                    NETWORK_TIMEOUT,
                    ReplyDecoder.MAX_REPLY),
            PoolSettings.builder().maxActive(1).maxWait(ofSeconds(10)).build());

    private final ConnectionPool<SsdbConnection> slowPool = slowPool();
    private final List<Duration> waitsAllowed = new ArrayList<>();
    private long now;
    private final Exchanger exchanger = new Exchanger(slowPool, NETWORK_TIMEOUT, () -> now);

    @Test
    void aRetryGetsWhatIsLeftOfBothTimeouts() {
        assertThatThrownBy(() -> loseFirstAttemptAfter(NETWORK_TIMEOUT.minus(ofMillis(20))))
                .hasMessageContaining("silent for 20 ms");
        assertThat(waitsAllowed).containsExactly(ofSeconds(10), ofSeconds(4));
    }

    @Test
    void noRetryStartsOnceTheTimeIsUp() {
        assertThatThrownBy(() -> loseFirstAttemptAfter(NETWORK_TIMEOUT)).hasCauseInstanceOf(EOFException.class);
        assertThat(waitsAllowed).hasSize(1);
    }

    @Test
    void aUsedUpWaitDoesNotBecomeZeroWhichWouldWaitForAnOpen() {
        for (Duration maxWait : List.of(ofSeconds(5), Duration.ZERO)) {
            Deadline deadline = new Deadline(maxWait, NETWORK_TIMEOUT, () -> now);
            deadline.borrow(slowPool).close();
            deadline.borrow(slowPool).close();
        }
        assertThat(waitsAllowed).containsExactly(ofSeconds(5), Duration.ofNanos(1), Duration.ZERO, Duration.ZERO);
    }

    private void loseFirstAttemptAfter(Duration time) {
        exchanger.run("ping", true, channel -> {
            if (waitsAllowed.size() == 1) {
                now += time.toNanos();
                throw new EOFException();
            }
            proxy.blackHole();
            return channel.exchange(Request.trusted("ping", List.of()));
        });
    }

    @SuppressWarnings("unchecked")
    private ConnectionPool<SsdbConnection> slowPool() {
        return (ConnectionPool<SsdbConnection>) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {ConnectionPool.class}, (self, method, arguments) -> {
                    if (!method.getName().equals("acquire")) {
                        return method.invoke(pool, arguments);
                    }
                    waitsAllowed.add((Duration) arguments[0]);
                    now += ofSeconds(6).toNanos();
                    return pool.acquire();
                });
    }
}
