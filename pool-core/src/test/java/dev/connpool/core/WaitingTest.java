package dev.connpool.core;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.FakeServer.Connection;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WaitingTest extends PoolFixture {

    @Test
    void waitersAreServedInArrivalOrder() {
        start(sized(1, 1));
        Lease<Connection> lease = pool.acquire();
        List<Background<Lease<Connection>>> waiters =
                Stream.generate(this::waiter).limit(6).toList();
        for (int i = 0; i < waiters.size(); i++) {
            clock.advance(WINDOW);
            lease.close();
            lease = waiters.get(i).result();
            assertThat(stats().waiters()).isEqualTo(5 - i);
        }
    }

    @Test
    void aReturnGoesToTheWaiterNotBackToTheReturner() {
        start(sized(1, 1));
        Lease<Connection> lease = pool.acquire();
        Background<Lease<Connection>> waiter = waiter();
        lease.close();
        assertThat(pool.tryAcquire()).isEmpty();
        assertThat(waiter.result().get()).isNotNull();
    }

    @Test
    void aSlotMayBeRetakenWithinTheBargingWindowAndNotAfter() {
        start(sized(1, 1));
        Lease<Connection> lease = pool.acquire();
        CountDownLatch retaken = new CountDownLatch(1);
        CountDownLatch windowOver = new CountDownLatch(1);
        Background<Boolean> looper = inBackground(() -> {
            for (int i = 0; i < 100; i++) {
                pool.acquire().close();
            }
            try (Lease<Connection> unused = pool.acquire()) {
                retaken.countDown();
                windowOver.await();
            }
            return pool.tryAcquire().isPresent();
        });
        until(() -> pool.stats().waiters() == 1);
        Background<Lease<Connection>> next = waiter();
        lease.close();
        until(() -> retaken.getCount() == 0);
        assertThat(stats().waiters()).isEqualTo(1);
        clock.advance(WINDOW);
        windowOver.countDown();
        assertThat(looper.result()).isFalse();
        assertThat(next.result().get()).isNotNull();
    }

    @Test
    void aSlotLeftIdleMovesOnWhenTheWindowClosesAndBargingThenPauses() {
        start(sized(1, 1));
        Lease<Connection> lease = pool.acquire();
        List<Background<Lease<Connection>>> waiters =
                Stream.generate(this::waiter).limit(3).toList();
        lease.close();
        waiters.get(0).result().close();
        clock.advance(WINDOW);
        waiters.get(1).result().close();
        assertThat(waiters.get(2).result().get()).isNotNull();
    }

    @Test
    void aTimeoutNamesThePoolTheCountsAndTheCause() {
        start(sized(1, 1));
        pool.acquire();
        Background<Lease<Connection>> waiter = waiter(ofMillis(500));
        clock.advance(ofMillis(499));
        assertThat(stats().oldestWait()).isBetween(ofMillis(499), ofMillis(500));
        clock.advance(ofMillis(1));
        assertThat(waiter.failure())
                .isInstanceOf(PoolTimeoutException.class)
                .hasMessageContainingAll(
                        "'orders'", "db:1", "500ms", "busy 1", "idle 0", "max-active 1", "Likely cause");
        assertThat(stats().timeouts()).isEqualTo(1);
    }

    @Test
    void aTimeoutWhileOpensFailCarriesTheLastFailure() {
        start(sized(1, 2));
        pool.acquire();
        server.refuseOpens();
        assertThat(finish(waiter(ofMillis(500))).failure())
                .isInstanceOf(PoolTimeoutException.class)
                .hasMessageContaining("refused")
                .hasCauseInstanceOf(IOException.class);
    }

    @Test
    void anInterruptedWaiterKeepsItsFlagAndCostsNoCapacity() {
        start(sized(1, 1));
        Lease<Connection> lease = pool.acquire();
        Background<Boolean> interrupted = inBackground(() -> {
            assertThatThrownBy(pool::acquire).isExactlyInstanceOf(PoolException.class);
            return Thread.currentThread().isInterrupted();
        });
        until(() -> pool.stats().waiters() == 1);
        Background<Lease<Connection>> next = waiter();
        interrupted.thread().interrupt();
        assertThat(interrupted.result()).isTrue();
        lease.close();
        assertThat(next.result().get()).isNotNull();
    }

    @Test
    void aHeadThatTimesOutLeavesTheNextInLine() {
        start(sized(1, 1));
        Lease<Connection> lease = pool.acquire();
        Background<Lease<Connection>> head = waiter(ofMillis(100));
        Background<Lease<Connection>> next = waiter();
        clock.advance(ofMillis(100));
        assertThat(head.failure()).isInstanceOf(PoolTimeoutException.class);
        lease.close();
        assertThat(next.result().get()).isNotNull();
    }

    @Test
    void aBorrowBeyondMaxWaitersIsRefusedAtOnce() {
        start(sized(1, 1).maxWaiters(2));
        pool.acquire();
        waiter();
        waiter();
        assertThatThrownBy(pool::acquire)
                .isInstanceOf(PoolTimeoutException.class)
                .hasMessageContaining("max-waiters");
        assertThat(stats().waiters()).isEqualTo(2);
    }

    @Test
    void maxWaitersDoesNotCountThoseWhoOnlyWaitForAnOpen() {
        start(sized(0, 2).maxWaiters(0));
        assertThat(acquire(2)).hasSize(2);
        assertThatThrownBy(pool::acquire).hasMessageContaining("max-waiters");
    }

    @Test
    void aReturnDoesNotWaitForTheWaiterItServes() {
        start(sized(1, 1));
        Lease<Connection> lease = pool.acquire();
        CompletableFuture<Boolean> mayGoOn = new CompletableFuture<>();
        pool.addListener(new PoolListener() {
            @Override
            public void waited(ConnectionPool<?> pool, Duration took) {
                mayGoOn.join();
            }
        });
        Background<Lease<Connection>> stalled = waiter();
        lease.close();
        assertThat(stalled.outcome()).isNotDone();
        mayGoOn.complete(true);
        assertThat(stalled.result().get()).isNotNull();
    }

    @Test
    void fiftyThreadsOnTwoConnectionsGetEvenSharesAndWaitOneQueueLength() {
        start(sized(2, 2));
        Queue<CompletableFuture<Boolean>> holds = new ConcurrentLinkedQueue<>();
        AtomicLong worstWait = new AtomicLong();
        Callable<Integer> borrowInALoop = () -> {
            int served = 0;
            for (; clock.elapsed().compareTo(ofMillis(101)) < 0; served++) {
                long asked = clock.nanoTime();
                try (Lease<Connection> unused = pool.acquire()) {
                    worstWait.accumulateAndGet(clock.nanoTime() - asked, Math::max);
                    CompletableFuture<Boolean> hold = new CompletableFuture<>();
                    holds.add(hold);
                    hold.join();
                }
            }
            return served;
        };
        List<Background<Integer>> threads =
                Stream.generate(() -> inBackground(borrowInALoop)).limit(50).toList();
        for (int millisecond = 0; millisecond < 125; millisecond++) {
            int waiting = Math.min(48, 2 * (124 - millisecond));
            until(() -> holds.size() == 2 && pool.stats().waiters() == waiting);
            clock.advance(ofMillis(1));
            List.of(holds.remove(), holds.remove()).forEach(hold -> hold.complete(true));
        }
        assertThat(threads)
                .map(Background::result)
                .allSatisfy(served -> assertThat(served).isBetween(4, 6));
        assertThat(ofNanos(worstWait.get())).isLessThan(ofMillis(26));
    }

    @Test
    void tryAcquireIsNeverEmptyWhileThereAreNoMoreThreadsThanConnections() {
        try (ConnectionPool<Connection> real =
                ConnectionPool.create("tried", server, sized(8, 8).build())) {
            List<Background<Integer>> threads = Stream.generate(() -> inBackground(() -> {
                        int empty = 0;
                        for (int i = 1; i <= 10_000; i++) {
                            Optional<Lease<Connection>> lease = real.tryAcquire();
                            empty += lease.isEmpty() ? 1 : 0;
                            lease.ifPresent(i % 100 == 0 ? Lease::discard : Lease::close);
                        }
                        return empty;
                    }))
                    .limit(8)
                    .toList();
            assertThat(threads).map(Background::result).containsOnly(0);
        }
    }
}
