package dev.connpool.core;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.FakeServer.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ControlsTest extends PoolFixture {

    @Test
    void evictAllClosesIdleConnectionsNowAndLentOnesOnReturn() {
        start(sized(2, 4));
        Lease<Connection> lease = pool.acquire();
        List<Connection> old = List.copyOf(server.connections);
        pool.evictAll();
        assertThat(stats().closed(CloseReason.EVICTED)).isEqualTo(1);
        assertThat(lease.get().isClosed()).isFalse();
        lease.close();
        assertThat(acquire(4)).map(Lease::get).doesNotContainAnyElementsOf(old);
        assertThat(old).allMatch(Connection::isClosed);
    }

    @Test
    void evictAllAlsoCoversAnOpenInFlight() {
        start(sized(0, 1));
        Hang withOldPassword = hang();
        server.beforeOpen = once(withOldPassword);
        Background<Lease<Connection>> waiter = waiter();
        pool.evictAll();
        withOldPassword.end();
        assertThat(waiter.result().get()).isSameAs(server.connections.get(1));
    }

    @Test
    void afterAFailoverWaitersDoNotCountOnOpensToTheOldServer() {
        start(sized(0, 2));
        server.beforeOpen = once(hang());
        Background<Lease<Connection>> waiter = waiter();
        pool.evictAll();
        assertThat(waiter.result().get()).isNotNull();
    }

    @Test
    void growingServesWaitersAtOnce() {
        start(sized(1, 1));
        pool.acquire();
        Background<Lease<Connection>> waiter = waiter();
        pool.resize(2);
        assertThat(waiter.result().get()).isNotNull();
        assertThat(pool.settings().maxActive()).isEqualTo(2);
    }

    @Test
    void shrinkingTakesNothingFromBorrowers() {
        start(sized(4, 4));
        List<Lease<Connection>> leases = acquire(3);
        pool.resize(1);
        assertThat(stats()).extracting(PoolStats::idle, PoolStats::busy).containsExactly(0, 3);
        assertThat(leases).noneMatch(lease -> lease.get().isClosed());
        leases.forEach(Lease::close);
        clock.advance(ofSeconds(1));
        assertThat(server.stillOpen()).isEqualTo(1);
    }

    @Test
    void minIdleComesBackWhenThePoolGrowsAgain() {
        start(sized(4, 4));
        pool.resize(1);
        pool.resize(8);
        clock.advance(ofSeconds(1));
        assertThat(stats().idle()).isEqualTo(4);
    }

    @Test
    void opensInFlightRespectAShrunkLimit() {
        start(sized(0, 3));
        Hang slow = hang();
        server.beforeOpen = slow;
        Stream.generate(this::waiter).limit(3).forEach(waiter -> clock.settle());
        pool.resize(1);
        slow.end();
        assertThat(stats().busy()).isEqualTo(1);
        assertThat(server.stillOpen()).isEqualTo(1);
    }

    @Test
    void aSizeOutOfRangeChangesNothing() {
        start(sized(1, 2));
        assertThatThrownBy(() -> pool.resize(-1)).hasMessage("max-active (-1) must be at least 1");
        assertThat(stats().maxActive()).isEqualTo(2);
    }

    @Test
    void otherSettingsApplyWhileRunning() {
        start(sized(1, 1));
        pool.acquire();
        PoolSettings changed = sized(1, 2).maxWait(Duration.ZERO).build();
        pool.reconfigure(changed);
        pool.acquire();
        assertThatThrownBy(pool::acquire).hasMessageContaining("the wait is zero");
        assertThat(pool.settings()).isEqualTo(changed);
    }

    @Test
    void twentyThousandConnectionsOpenAndCloseOnFewThreads() {
        Set<Thread> closers = ConcurrentHashMap.newKeySet();
        Hang slow = hang();
        ConnectionPool<Object> large = create(
                "large",
                new ConnectionFactory<>() {
                    @Override
                    public Object open() {
                        return new Object();
                    }

                    @Override
                    public void close(Object connection) {
                        closers.add(Thread.currentThread());
                        slow.run();
                    }
                },
                sized(20_000, 20_000).minIdle(0).build(),
                clock);
        assertThat(large.stats().idle()).isEqualTo(20_000);
        large.evictAll();
        clock.settle();
        assertThat(closers).hasSize(96);
        slow.end();
        large.close();
        assertThat(large.stats().closed(CloseReason.EVICTED)).isEqualTo(20_000);
    }

    @Test
    void aNullArgumentIsRefusedByName() {
        start(sized(1, 1));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pool.execute(null))
                .withMessageContaining("callback");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pool.executeAsync(null))
                .withMessageContaining("work");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pool.acquire(null))
                .withMessageContaining("max-wait");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pool.addListener(null))
                .withMessageContaining("listener");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ConnectionPool.create("a", server, null))
                .withMessageContaining("settings");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new ServerAddress("", 1))
                .withMessageContaining("host");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new ServerAddress("a", -5))
                .withMessageContaining("port");
        assertThat(stats().borrows()).isZero();
    }
}
