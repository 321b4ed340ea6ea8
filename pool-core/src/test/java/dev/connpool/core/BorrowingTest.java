package dev.connpool.core;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.FakeServer.Connection;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import org.junit.jupiter.api.Test;

class BorrowingTest extends PoolFixture {

    @Test
    void opensInitSizeInParallelBeforeCreateReturns() {
        CyclicBarrier together = new CyclicBarrier(4);
        server.beforeOpen = together::await;
        pool = create("orders", server, sized(4, 8).build(), clock);
        assertThat(pool.stats().idle()).isEqualTo(4);
    }

    @Test
    void growsOnDemandOffTheCallersThreadAndCountsWhatItDoes() {
        Set<Thread> openers = ConcurrentHashMap.newKeySet();
        server.beforeOpen = () -> openers.add(Thread.currentThread());
        start(sized(0, 3));
        List<Lease<Connection>> leases = acquire(3);
        leases.get(0).close();
        assertThat(stats())
                .extracting(PoolStats::idle, PoolStats::busy, PoolStats::borrows, PoolStats::opened)
                .containsExactly(1, 2, 3L, 3L);
        assertThat(openers).isNotEmpty().doesNotContain(Thread.currentThread());
    }

    @Test
    void aSecondCloseLeavesTheNextBorrowerAlone() {
        start(sized(1, 1));
        Lease<Connection> first = pool.acquire();
        first.close();
        Lease<Connection> second = pool.acquire();
        first.close();
        first.discard();
        assertThat(pool.tryAcquire()).isEmpty();
        assertThat(second.get().isClosed()).isFalse();
        assertThatIllegalStateException().isThrownBy(first::get).withMessageContaining("closed");
    }

    @Test
    void aLeaseMayBeClosedByAnotherThread() {
        start(sized(1, 1));
        Lease<Connection> lease = pool.acquire();
        Connection connection = lease.get();
        CompletableFuture.runAsync(lease::close).join();
        assertThat(pool.acquire().get()).isSameAs(connection);
    }

    @Test
    void aDiscardedConnectionIsClosedAndReplaced() {
        start(sized(1, 1));
        Lease<Connection> lease = pool.acquire();
        Connection broken = lease.get();
        lease.discard();
        assertThat(stats().idle()).isEqualTo(1);
        assertThat(stats().closed(CloseReason.BROKEN)).isEqualTo(1);
        assertThat(broken.isClosed()).isTrue();
        assertThat(server.mostAtOnce).hasValue(1);
    }

    @Test
    void afterAFailureInsideExecuteTheConnectionIsNeverLentAgain() {
        start(sized(1, 1));
        IOException timeout = new IOException("read timed out");
        assertThatThrownBy(() -> pool.execute(connection -> {
                    throw timeout;
                }))
                .isSameAs(timeout);
        assertThat(pool.acquire().get()).isNotSameAs(server.connections.get(0));
    }

    @Test
    void theFactoryMayCallAFailureHarmless() {
        server = new FakeServer() {
            @Override
            public boolean isBroken(Connection connection, Throwable failure) {
                return failure instanceof IOException;
            }
        };
        start(sized(1, 1));
        assertThatIllegalStateException()
                .isThrownBy(() -> pool.execute(connection -> {
                    throw new IllegalStateException();
                }));
        assertThat(pool.acquire().get()).isSameAs(server.connections.get(0));
    }

    @Test
    void aJudgeThatThrowsCostsNoCapacityAndHidesNoFailure() {
        server = new FakeServer() {
            @Override
            public boolean isBroken(Connection connection, Throwable failure) {
                throw new AssertionError("judge");
            }
        };
        start(sized(1, 1));
        assertThatThrownBy(() -> pool.execute(connection -> {
                    throw new IOException("original");
                }))
                .hasMessage("original");
        assertThat(pool.acquire().get()).isSameAs(server.connections.get(1));
    }

    @Test
    void aZeroWaitRefusesWhenAllAreLentButWaitsForAnOpen() {
        start(sized(0, 1).maxWait(Duration.ZERO));
        Lease<Connection> lease = pool.acquire();
        assertThatThrownBy(pool::acquire)
                .isInstanceOf(PoolTimeoutException.class)
                .hasMessageContaining("max-wait");
        lease.discard();
        assertThat(pool.acquire().get().isClosed()).isFalse();
    }

    @Test
    void tryAcquireIsEmptyOnlyWhenAllAreLentAndCountsNoTimeout() {
        start(sized(1, 2));
        clock.advance(ofSeconds(5));
        assertThat(pool.tryAcquire()).isPresent();
        assertThat(pool.tryAcquire()).isPresent();
        assertThat(pool.tryAcquire()).isEmpty();
        assertThat(stats().timeouts()).isZero();
    }

    @Test
    void aNegativeWaitIsRefusedAndAnEndlessOneWorks() {
        start(sized(0, 1));
        assertThatThrownBy(() -> pool.acquire(ofMillis(-1))).hasMessageContaining("max-wait");
        assertThat(pool.acquire(ofSeconds(Long.MAX_VALUE)).get()).isNotNull();
    }

    @Test
    void aConnectionRetiresAfterMaxUses() {
        start(sized(1, 1).maxUses(3));
        List<Connection> seen = new ArrayList<>();
        for (int i = 0; i < 7; i++) {
            seen.add(pool.execute(connection -> connection));
        }
        assertThat(seen).map(server.connections::indexOf).containsExactly(0, 0, 0, 1, 1, 1, 2);
        assertThat(stats().closed(CloseReason.MAX_USES)).isEqualTo(2);
        assertThat(stats().borrows()).isEqualTo(7);
    }
}
