package dev.connpool.core;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.core.FakeServer.Connection;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ResetTest extends PoolFixture {
    private final AtomicInteger resets = new AtomicInteger();
    private volatile FakeServer.Step onReset = () -> {};

    private final class ResettingServer extends FakeServer implements ResettingConnectionFactory<Connection> {
        @Override
        public void reset(Connection connection) throws Exception {
            resets.incrementAndGet();
            onReset.run();
        }
    }

    @BeforeEach
    void startPool() {
        server = new ResettingServer();
        start(sized(1, 1));
    }

    @Test
    void runsOnceForEachLeaseAndNotForAStaleClose() {
        Lease<Connection> stale = pool.acquire();
        stale.close();
        pool.execute(connection -> connection);
        pool.acquire();
        stale.close();
        assertThat(resets).hasValue(2);
    }

    @Test
    void aFailedResetReplacesTheConnection() {
        onReset = () -> {
            throw new IOException("still in a transaction");
        };
        pool.acquire().close();
        assertThat(pool.acquire().get()).isSameAs(server.connections.get(1));
    }

    @Test
    void aHungResetCostsCapacityOnlyUntilOpenTimeout() {
        Hang hang = hang();
        onReset = hang;
        Lease<Connection> lease = pool.acquire();
        clock.execute(lease::close);
        clock.advance(ofSeconds(11));
        assertThat(pool.acquire().get()).isSameAs(server.connections.get(1));
        hang.end();
        assertThat(pool.tryAcquire()).isEmpty();
    }
}
