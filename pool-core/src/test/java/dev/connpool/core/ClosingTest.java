package dev.connpool.core;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.FakeServer.Connection;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ClosingTest extends PoolFixture {

    @Test
    void tellsTheWaiterAtOnceAndLetsTheBorrowerFinish() {
        start(sized(1, 1));
        Lease<Connection> lease = pool.acquire();
        Background<Lease<Connection>> waiter = waiter();
        Background<Boolean> closing = beginClose();
        assertThat(waiter.failure()).isInstanceOf(PoolClosedException.class);
        clock.advance(ofSeconds(29));
        assertThat(closing.outcome()).isNotDone();
        assertThat(lease.get().isClosed()).isFalse();
        lease.close();
        closing.result();
        assertThat(server.stillOpen()).isZero();
    }

    @Test
    void closesLentConnectionsAtTheDeadlineAndIgnoresTheLateReturn() {
        start(sized(2, 2));
        Lease<Connection> lease = pool.acquire();
        Background<Boolean> closing = beginClose();
        clock.advance(ofSeconds(30));
        closing.result();
        assertThat(server.stillOpen()).isZero();
        assertThatIllegalStateException().isThrownBy(lease::get).withMessageContaining("drain-timeout");
        lease.close();
        assertThat(log).singleElement().asString().contains("1 connection", "drain-timeout");
    }

    @Test
    void aClosedPoolRefusesClearlyAndClosesAgainQuietly() {
        start(sized(1, 1));
        pool.close();
        pool.close();
        pool.evictAll();
        pool.resize(4);
        assertThatThrownBy(pool::acquire)
                .isInstanceOf(PoolClosedException.class)
                .hasMessageContaining("'orders'");
        assertThatThrownBy(pool::tryAcquire).isInstanceOf(PoolClosedException.class);
        assertThat(pool.isAvailable()).isFalse();
        assertThat(server.attempts).hasValue(1);
    }

    @Test
    void anOpenThatCompletesAfterCloseIsClosed() {
        start(sized(0, 1));
        Hang late = hang();
        server.beforeOpen = late;
        waiter();
        Background<Boolean> closing = beginClose();
        clock.advance(ofSeconds(1));
        closing.result();
        late.end();
        assertThat(server.connections).singleElement().matches(Connection::isClosed);
    }

    @Test
    void aHungCloseDelaysTheEndByAGracePeriodAtMost() {
        start(sized(1, 1).drainTimeout(ofSeconds(2)));
        server.beforeClose = hang();
        Background<Boolean> closing = beginClose();
        clock.advance(ofSeconds(3));
        assertThat(closing.result()).isTrue();
    }

    @Test
    void anInterruptDoesNotAbortBorrowers() {
        start(sized(1, 1));
        Lease<Connection> lease = pool.acquire();
        Background<Boolean> closing = beginClose();
        closing.thread().interrupt();
        clock.advance(ofSeconds(5));
        assertThat(lease.get().isClosed()).isFalse();
        lease.close();
        assertThat(closing.result()).isTrue();
    }

    @Test
    void leasesThatAreMeantToLastOrKnownAsLeaksHoldUpNoShutdown() {
        start(sized(3, 3).leakThreshold(ofSeconds(1)));
        pool.acquire();
        pool.acquire().expectLongUse();
        clock.advance(ofSeconds(2));
        Lease<Connection> atWork = pool.acquire();
        CompletableFuture<Void> closed = pool.closeAsync();
        clock.advance(ofMillis(500));
        assertThat(server.stillOpen()).isEqualTo(3);
        atWork.close();
        clock.settle();
        assertThat(closed).isCompleted();
        assertThat(server.stillOpen()).isZero();
    }

    @Test
    void aListenerCanCloseItsPool() {
        start(sized(1, 1));
        pool.addListener(new PoolListener() {
            @Override
            public void closed(ConnectionPool<?> source, CloseReason reason) {
                source.close();
            }
        });
        pool.evictAll();
        clock.settle();
        assertThat(pool.isAvailable()).isFalse();
        assertThat(server.stillOpen()).isZero();
    }

    private Background<Boolean> beginClose() {
        Background<Boolean> closing =
                inBackground(() -> close(pool, pool.settings().drainTimeout()));
        until(() -> !pool.isAvailable() && closing.thread().getState() != Thread.State.RUNNABLE);
        stats();
        return closing;
    }
}
