package dev.connpool.core;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.connpool.core.FakeServer.Connection;
import dev.connpool.shop.Orders;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HousekeepingTest extends PoolFixture {

    @ParameterizedTest
    @ValueSource(ints = {0, 7, 20, 133, 1000, 10_000})
    void aConnectionIdleForValidateAfterIsAlwaysChecked(int millis) {
        start(sized(1, 1).validateAfter(ofMillis(millis)));
        for (int round = 1; round <= 20; round++) {
            clock.advance(ofMillis(millis).plusNanos(round * 37_000L * Math.min(millis, 100)));
            pool.acquire().close();
            assertThat(server.checks.get()).isGreaterThanOrEqualTo(round);
        }
    }

    @Test
    void aBusyConnectionIsNeverChecked() {
        start(sized(1, 1));
        for (int i = 0; i < 200; i++) {
            clock.advance(ofMillis(300));
            pool.acquire().close();
        }
        assertThat(server.checks).hasValue(0);
    }

    @Test
    void idleConnectionsAreCheckedEveryKeepalive() {
        start(sized(2, 2));
        clock.advance(ofSeconds(95));
        assertThat(server.checks).hasValue(6);
    }

    @Test
    void aWaiterGetsTheOnlySlotWhenItsKeepaliveCheckEnds() {
        start(sized(1, 1));
        Hang check = hang();
        server.beforeCheck = check;
        until(() -> {
            clock.advance(ofMillis(50));
            return server.checks.get() == 1;
        });
        Background<Lease<Connection>> waiter = waiter();
        check.end();
        assertThat(waiter.result().get()).isSameAs(server.connections.get(0));
    }

    @Test
    void idleConnectionsRetireDownToMinIdle() {
        start(sized(6, 6).minIdle(2));
        clock.advance(ofSeconds(599));
        assertThat(stats().idle()).isEqualTo(6);
        clock.advance(ofSeconds(2));
        assertThat(stats().idle()).isEqualTo(2);
        assertThat(stats().closed(CloseReason.IDLE)).isEqualTo(4);
    }

    @Test
    void lightTrafficLetsTheConnectionsOfABurstExpire() {
        start(sized(1, 6).idleTimeout(ofSeconds(20)));
        acquire(6).forEach(Lease::close);
        for (int i = 0; i < 100; i++) {
            clock.advance(ofMillis(300));
            pool.acquire().close();
        }
        assertThat(stats().idle()).isEqualTo(1);
    }

    @Test
    void overlappingLeasesKeepOnlyAsManyConnectionsAsTheyNeed() {
        start(sized(1, 8).idleTimeout(ofSeconds(60)));
        acquire(8).forEach(Lease::close);
        Deque<Lease<Connection>> out = new ArrayDeque<>(acquire(2));
        for (int second = 0; second < 120; second++) {
            out.add(pool.acquire());
            out.remove().close();
            clock.advance(ofSeconds(1));
        }
        assertThat(stats().idle() + stats().busy()).isEqualTo(3);
    }

    @Test
    void idleConnectionsAreToppedUpWithinTheLimit() {
        start(sized(2, 5));
        acquire(2);
        clock.advance(ofMillis(250));
        assertThat(stats().idle()).isEqualTo(2);
        acquire(2);
        clock.advance(ofSeconds(1));
        assertThat(stats().idle()).isEqualTo(1);
    }

    @Test
    void connectionsOpenedTogetherRetireApartAndAreReplacedFirst() {
        start(sized(8, 16).maxLifetime(ofMinutes(10)));
        clock.advance(ofSeconds(539));
        AtomicLong fewestOpen = new AtomicLong(Long.MAX_VALUE);
        Set<Long> closedAt = ConcurrentHashMap.newKeySet();
        server.beforeClose = () -> {
            fewestOpen.accumulateAndGet(pool.stats().idle(), Math::min);
            closedAt.add(clock.nanoTime());
        };
        assertThat(stats().closed()).isZero();
        clock.advance(ofSeconds(62));
        assertThat(stats().closed(CloseReason.LIFETIME)).isEqualTo(8);
        assertThat(closedAt).hasSizeGreaterThan(3);
        assertThat(fewestOpen).hasValue(8);
    }

    @Test
    void aLentConnectionOutlivesItsLifetimeUntilItIsReturned() {
        start(sized(1, 1).maxLifetime(ofSeconds(10)));
        Lease<Connection> lease = pool.acquire();
        Connection old = lease.get();
        clock.advance(ofSeconds(20));
        assertThat(lease.get().isClosed()).isFalse();
        lease.close();
        assertThat(stats().idle()).isEqualTo(1);
        assertThat(old.isClosed()).isTrue();
        assertThat(server.mostAtOnce).hasValue(1);
    }

    @Test
    void aLeakIsReportedOnceWithItsLine() {
        start(sized(2, 2).leakThreshold(ofSeconds(10)));
        Lease<Connection> first = Orders.forget(pool);
        clock.advance(ofMillis(9900));
        assertThat(stats().leaks()).isZero();
        clock.advance(ofSeconds(30));
        assertThat(log).singleElement().asString().contains("WARNING", "leak-threshold", "Orders.forget");
        pool.acquire();
        clock.advance(ofSeconds(11));
        assertThat(log).filteredOn(entry -> entry.contains("leak-threshold")).hasSize(2);
        assertThat(stats().longestLeases())
                .map(lease -> lease.heldFor().toSeconds())
                .containsExactly(50L, 11L);
        assertThat(first.get().isClosed()).isFalse();
    }

    @Test
    void manyShortLeasesAreNoLeak() {
        start(sized(1, 1).leakThreshold(ofSeconds(2)));
        for (int i = 0; i < 10; i++) {
            try (Lease<Connection> unused = pool.acquire()) {
                clock.advance(ofSeconds(1));
            }
        }
        assertThat(stats().leaks()).isZero();
    }

    @Test
    void closeLeaksFreesTheCapacityAndALateReturnChangesNothing() {
        start(sized(1, 1).leakThreshold(ofSeconds(2)).closeLeaks(true));
        Lease<Connection> leaked = pool.acquire();
        Connection connection = leaked.get();
        Background<Lease<Connection>> waiter = waiter();
        clock.advance(ofSeconds(3));
        assertThat(waiter.result().get()).isNotSameAs(connection);
        assertThatIllegalStateException().isThrownBy(leaked::get).withMessageContaining("leak-threshold");
        leaked.close();
        assertThat(pool.tryAcquire()).isEmpty();
        assertThat(stats().closed()).isEqualTo(1);
        assertThat(connection.closes).hasValue(1);
    }

    @Test
    void oneBorrowASecondFromChangingThreadsKeepsOnlyWhatItNeeds() {
        start(sized(1, 16).idleTimeout(ofSeconds(60)).keepalive(ofSeconds(5)));
        acquire(16).forEach(Lease::close);
        for (int second = 0; second < 62; second++) {
            Lease<Connection> lease = inBackground(pool::acquire).result();
            clock.advance(ofMillis(400));
            lease.close();
            clock.advance(ofMillis(600));
        }
        assertThat(stats().idle()).isBetween(1, 2);
    }

    @Test
    void anIdlePoolSeldomWakesTheTimer() {
        start(sized(8, 8));
        clock.advance(ofMinutes(5));
        assertThat(server.checks.get()).isBetween(72, 80);
        assertThat(clock.timerRuns()).isLessThan(60);
    }

    @Test
    void aLeaseIsCountedAsALeakOnceWhoeverFindsIt() {
        start(sized(1, 1).leakThreshold(ofSeconds(2)));
        try (Lease<Connection> reportedFirst = pool.acquire()) {
            reportedFirst.reportLeak();
            reportedFirst.reportLeak();
            assertThat(stats().leaks()).isOne();
            clock.advance(ofSeconds(3));
            assertThat(stats().leaks()).isOne();
        }
        try (Lease<Connection> overdueFirst = pool.acquire()) {
            clock.advance(ofSeconds(3));
            overdueFirst.reportLeak();
        }
        Lease<Connection> ended = pool.acquire();
        ended.close();
        ended.reportLeak();
        assertThat(stats().leaks()).isEqualTo(2);
    }

    @Test
    void aLeaseThatIsMeantToLastIsNoLeakButTheNextOnItsConnectionIs() {
        start(sized(1, 1).leakThreshold(ofSeconds(2)).closeLeaks(true));
        try (Lease<Connection> subscription = pool.acquire()) {
            subscription.expectLongUse();
            clock.advance(ofSeconds(10));
            assertThat(subscription.get().isClosed()).isFalse();
        }
        pool.acquire();
        clock.advance(ofSeconds(3));
        assertThat(stats().leaks()).isOne();
    }
}
