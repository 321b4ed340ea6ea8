package dev.connpool.core;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.FakeServer.Connection;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class SuspendTest extends PoolFixture {

    @Test
    void aSuspendedPoolClosesItsConnectionsAndStaysEmptyUntilItIsResumed() {
        start(sized(3, 4));
        Lease<Connection> lease = pool.acquire();
        CompletableFuture<Void> suspended = pool.suspend();
        clock.settle();
        assertThat(suspended).isNotDone();
        assertThat(lease.get().isClosed()).isFalse();
        lease.close();
        suspended.join();
        assertThat(server.stillOpen()).isZero();
        clock.advance(ofMinutes(5));
        assertThat(server.attempts).hasValue(3);
        pool.resume().join();
        assertThat(stats().idle()).isEqualTo(3);
    }

    @Test
    void aPoolThatIsCreatedSuspendedOpensOnlyOnDemand() {
        start(sized(3, 4).suspended(true));
        clock.advance(ofMinutes(1));
        assertThat(server.attempts).hasValue(0);
        pool.acquire().close();
        assertThat(server.attempts).hasValue(1);
        pool.resume().join();
        assertThat(server.attempts).hasValue(3);
    }

    @Test
    void aSuspendedPoolRetriesOnlyOnDemand() {
        server.refuseOpens();
        start(sized(1, 4));
        pool.suspend().join();
        clock.advance(ofMinutes(1));
        assertThat(server.attempts).hasValue(1);
        server.comeBack();
        assertThat(pool.acquire().get()).isNotNull();
    }

    @Test
    void resumingFailsIfARequiredServerIsGone() {
        start(sized(1, 1).required(true));
        pool.suspend().join();
        server.refuseOpens();
        assertThat(failureAfterWaiting(pool.resume()::join)).hasCauseInstanceOf(PoolUnavailableException.class);
        server.comeBack();
        pool.resume().join();
        assertThat(pool.isAvailable()).isTrue();
    }

    @Test
    void aClosedPoolCannotBeResumed() {
        start(sized(1, 1));
        pool.close();
        assertThatThrownBy(pool.resume()::join).hasCauseInstanceOf(PoolClosedException.class);
        pool.suspend().join();
    }
}
