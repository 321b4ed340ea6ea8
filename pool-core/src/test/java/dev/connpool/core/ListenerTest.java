package dev.connpool.core;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.core.FakeServer.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class ListenerTest extends PoolFixture {
    private final List<String> heard = new CopyOnWriteArrayList<>();

    private final PoolListener recorder = new PoolListener() {
        @Override
        public void attached(ConnectionPool<?> pool) {
            heard.add("attached " + pool.server());
        }

        @Override
        public void detached(ConnectionPool<?> pool) {
            heard.add("detached");
        }

        @Override
        public void opened(ConnectionPool<?> pool, Duration took) {
            heard.add("opened");
        }

        @Override
        public void closed(ConnectionPool<?> pool, CloseReason reason) {
            heard.add("closed " + reason);
        }

        @Override
        public void waited(ConnectionPool<?> pool, Duration took) {
            heard.add("waited " + took.toSeconds());
        }

        @Override
        public void used(ConnectionPool<?> pool, Duration took) {
            heard.add("used " + took.toSeconds());
        }

        @Override
        public void timedOut(ConnectionPool<?> pool) {
            heard.add("timedOut");
        }

        @Override
        public void leaked(ConnectionPool<?> pool, HeldLease lease) {
            heard.add("leaked");
        }
    };

    @Test
    void hearsEveryKindOfEvent() {
        start(sized(1, 1).leakThreshold(ofSeconds(2)));
        pool.addListener(recorder);
        Lease<Connection> lease = pool.acquire();
        Background<Lease<Connection>> impatient = waiter(ofSeconds(1));
        Background<Lease<Connection>> patient = waiter();
        clock.advance(ofSeconds(1));
        impatient.failure();
        clock.advance(ofSeconds(2));
        lease.discard();
        patient.result().close();
        pool.close();
        assertThat(heard)
                .startsWith("attached db:1", "timedOut", "leaked", "used 3")
                .contains("closed BROKEN", "opened", "waited 3")
                .endsWith("closed SHUTDOWN", "detached");
    }

    @Test
    void usageIsSampledOnceATickAndABorrowThatDoesNotWaitIsNoWait() {
        start(sized(1, 1));
        pool.addListener(recorder);
        for (int tick = 0; tick < 3; tick++) {
            for (int i = 0; i < 100; i++) {
                pool.acquire().close();
            }
            clock.advance(ofMillis(250));
        }
        assertThat(heard).containsExactly("attached db:1", "used 0", "used 0", "used 0");
    }

    @Test
    void aListenerThatThrowsHarmsNothingAndARemovedOneHearsNothing() {
        start(sized(0, 1));
        pool.addListener(new PoolListener() {
            @Override
            public void used(ConnectionPool<?> pool, Duration took) {
                throw new AssertionError("listener");
            }
        });
        pool.addListener(recorder);
        pool.removeListener(recorder);
        pool.acquire().close();
        assertThat(stats().idle()).isEqualTo(1);
        assertThat(log).singleElement().asString().contains("listener");
        assertThat(heard).containsExactly("attached db:1");
    }
}
