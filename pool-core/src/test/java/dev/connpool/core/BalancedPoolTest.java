package dev.connpool.core;

import static dev.connpool.core.BalancedPool.Policy.IN_ORDER;
import static dev.connpool.core.BalancedPool.Policy.LEAST_LOADED;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.connpool.core.BalancedPool.Policy;
import dev.connpool.core.FakeServer.Connection;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BalancedPoolTest extends PoolFixture {
    private final FakeServer a = named("a");
    private final FakeServer b = named("b");
    private final FakeServer c = named("c");
    private final FakeServer d = named("d");
    private final Map<String, FakeServer> servers = Map.of("a", a, "b", b, "c", c, "d", d);
    private BalancedPool<String, Connection> balanced;

    private static FakeServer named(String name) {
        return new FakeServer() {
            @Override
            public String server() {
                return name;
            }
        };
    }

    private void start(Policy policy, PoolSettings.Builder settings) {
        balanced = BalancedPool.<String, Connection>builder("search", List.of("a", "b", "c"), servers::get)
                .settings(settings.build())
                .policy(policy)
                .scheduler(clock)
                .build();
        pool = balanced;
        clock.settle();
    }

    @AfterEach
    void watchesTheConnectionsOfEveryServer() {
        servers.values().forEach(it -> server.connections.addAll(it.connections));
    }

    /** Borrows, moving the clock for as long as that takes. */
    private Lease<Connection> borrow() {
        CompletableFuture<Lease<Connection>> borrow = balanced.acquireAsync();
        clock.settle();
        while (!borrow.isDone()) {
            clock.advance(ofMillis(10));
        }
        return borrow.join();
    }

    /** The servers of so many calls in a row, of 10 ms each. A call on the slow server takes 60 times as long. */
    private String calls(int count, String slow) {
        StringBuilder order = new StringBuilder();
        for (int i = 0; i < count; i++) {
            try (Lease<Connection> lease = borrow()) {
                order.append(balanced.serverOf(lease));
                clock.advance(ofMillis(balanced.serverOf(lease).equals(slow) ? 600 : 10));
                if (lease.get().dead) {
                    lease.discard();
                }
            }
        }
        return order.toString();
    }

    private String calls(int count) {
        return calls(count, "");
    }

    private static long count(String calls, char server) {
        return calls.chars().filter(it -> it == server).count();
    }

    private List<Lease<Connection>> hold(int count) {
        return Stream.generate(this::borrow).limit(count).toList();
    }

    private Lease<Connection> on(String server, List<Lease<Connection>> leases) {
        return leases.stream()
                .filter(it -> balanced.serverOf(it).equals(server))
                .findFirst()
                .orElseThrow();
    }

    private Throwable failureOf(CompletableFuture<?> future) {
        clock.settle();
        assertThat(future).isDone();
        return catchThrowable(future::join).getCause();
    }

    @Test
    void oneThreadSpreadsItsBorrowsAlsoWhenEachNeedsAnOpenOrAValidation() {
        start(LEAST_LOADED, sized(0, 4).minIdle(0));
        assertThat(calls(6)).isEqualTo("abcabc");
        StringBuilder seldom = new StringBuilder();
        for (int i = 0; i < 9; i++) {
            clock.advance(ofMillis(700));
            seldom.append(calls(1));
        }
        assertThat(seldom).hasToString("abcabcabc");
        assertThat(stats().idle()).isEqualTo(3);
    }

    @Test
    void theLessBusyServersArePreferred() {
        start(LEAST_LOADED, sized(2, 4));
        hold(3).stream().filter(it -> !balanced.serverOf(it).equals("b")).forEach(Lease::close);
        assertThat(calls(6)).doesNotContain("b").contains("a", "c");
    }

    @Test
    void aSlowServerIsLeftAndTakenBackWithinTenSeconds() {
        start(LEAST_LOADED, sized(1, 4));
        calls(30);
        calls(30, "b");
        assertThat(count(calls(2000, "b"), 'b')).isBetween(1L, 10L);
        calls(950);
        assertThat(count(calls(30), 'b')).isEqualTo(10);
    }

    @Test
    void aWaiterGoesToASlowServerOnlyWhenWaitingHasNotPaid() {
        start(LEAST_LOADED, sized(1, 1));
        calls(30);
        calls(16, "b");
        hold(2);
        CompletableFuture<Lease<Connection>> waiter = balanced.acquireAsync();
        clock.advance(ofMillis(500));
        assertThat(waiter).isNotDone();
        clock.advance(ofMillis(200));
        assertThat(balanced.serverOf(waiter.getNow(null))).isEqualTo("b");
    }

    @Test
    void aServerWhoseEveryCallFailsAtOnceAttractsNoLoad() {
        start(LEAST_LOADED, sized(1, 4));
        int failed = 0;
        for (int i = 0; i < 300; i++) {
            try (Lease<Connection> lease = borrow()) {
                if (balanced.serverOf(lease).equals("b")) {
                    lease.discard();
                    failed++;
                } else {
                    clock.advance(ofMillis(10));
                }
            }
        }
        assertThat(failed).isBetween(5, 8);
    }

    @ParameterizedTest
    @EnumSource
    void aDeadServerIsLeftAndTakenBackWithinTenSeconds(Policy policy) {
        start(policy, sized(1, 4));
        a.rejectOpens();
        a.restart();
        calls(3);
        assertThat(calls(3000)).doesNotContain("a").contains("b");
        assertThat(balanced.isAvailable()).isTrue();
        assertThat(balanced.find("a").orElseThrow().isAvailable()).isFalse();

        a.comeBack();
        calls(950);
        assertThat(count(calls(30), 'a')).isEqualTo(policy == LEAST_LOADED || policy == Policy.STICKY ? 10 : 30);
        assertThat(stats().timeouts()).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void aServerThatHangsCostsOneBorrowerAPartOfItsWait(Policy policy) {
        start(policy, sized(0, 4).minIdle(0));
        Hang hang = hang();
        a.beforeOpen = hang;
        assertThat(calls(1)).isNotEqualTo("a");
        assertThat(clock.elapsed()).isLessThan(policy == IN_ORDER ? ofMillis(2100) : ofMillis(60));

        Duration before = clock.elapsed();
        assertThat(calls(100)).doesNotContain("a");
        assertThat(clock.elapsed().minus(before)).isEqualTo(ofSeconds(1));
        hang.end();
        assertThat(calls(3)).contains("a");
        assertThat(stats().timeouts()).isZero();
    }

    @Test
    void inOrderWaitsForABusyFirstServerAndFailsOverWhenItDies() {
        start(IN_ORDER, sized(1, 1));
        Lease<Connection> held = borrow();
        assertThat(balanced.tryAcquire()).isEmpty();
        CompletableFuture<Lease<Connection>> waiter = balanced.acquireAsync();
        clock.advance(ofSeconds(4));
        assertThat(waiter).isNotDone();

        a.goDown();
        held.discard();
        clock.settle();
        assertThat(balanced.serverOf(waiter.getNow(null))).isEqualTo("b");
    }

    @Test
    void waitersTakeWhatAnyServerFreesInArrivalOrder() {
        start(LEAST_LOADED, sized(1, 1));
        List<Lease<Connection>> held = hold(3);
        Background<Lease<Connection>> first = waiter();
        CompletableFuture<Lease<Connection>> second = balanced.acquireAsync();
        assertThat(stats().waiters()).isEqualTo(2);

        on("c", held).close();
        assertThat(balanced.serverOf(first.result())).isEqualTo("c");
        assertThat(second).isNotDone();
        on("a", held).close();
        assertThat(balanced.serverOf(second.join())).isEqualTo("a");

        clock.advance(ofSeconds(6));
        assertThat(stats().timeouts()).isZero();
        assertThat(balanced.pools())
                .allSatisfy(it -> assertThat(it.stats().waiters()).isZero());
    }

    @Test
    void oneDeadlineSpansAFailoverAndItsTimeoutCountsOnce() {
        start(LEAST_LOADED, sized(1, 1));
        List<Lease<Connection>> held = hold(3);
        CompletableFuture<Lease<Connection>> waiter = balanced.acquireAsync(ofSeconds(1));
        clock.advance(ofMillis(600));
        a.goDown();
        on("a", held).discard();
        clock.advance(ofMillis(399));
        assertThat(waiter).isNotDone();

        clock.advance(ofMillis(1));
        assertThat(failureOf(waiter))
                .isInstanceOf(PoolTimeoutException.class)
                .hasMessageStartingWith("Pool 'search' had no connection from any server within 1s");
        assertThat(stats().timeouts()).isOne();
    }

    @Test
    void borrowersThatOnlyWaitCostNoWork() {
        start(LEAST_LOADED, sized(1, 1));
        hold(3);
        Stream.generate(balanced::acquireAsync).limit(1000).forEach(unused -> {});
        clock.advance(ofSeconds(4));
        assertThat(clock.timerRuns())
                .as("the ticks of three pools, and the sweeps")
                .isLessThan(70);
    }

    @Test
    void anAbandonedBorrowLosesNoConnection() {
        start(LEAST_LOADED, sized(1, 1));
        List<Lease<Connection>> held = hold(3);
        Background<Lease<Connection>> interrupted = waiter();
        interrupted.thread().interrupt();
        assertThat(interrupted.failure()).isExactlyInstanceOf(PoolException.class);
        balanced.acquireAsync().cancel(false);
        balanced.acquireAsync().thenAccept(Lease::close).cancel(false);

        held.forEach(Lease::close);
        assertThat(stats().idle()).isEqualTo(3);
        assertThat(stats().waiters()).isZero();
        assertThat(calls(3)).contains("a", "b", "c");
    }

    @Test
    void aBorrowThatMayNotWaitFindsTheOnlyRoom() {
        start(LEAST_LOADED, sized(0, 1).minIdle(0));
        List<Lease<Connection>> held = new ArrayList<>(hold(3));
        assertThat(balanced.tryAcquire()).isEmpty();
        for (String name : List.of("c", "c", "b", "b")) {
            Lease<Connection> lease = on(name, held);
            held.remove(lease);
            lease.close();
            balanced.find(name).orElseThrow().evictAll();
            clock.settle();
            held.add(name.equals("c") ? balanced.tryAcquire().orElseThrow() : balanced.acquire(ZERO));
        }
        assertThat(stats().timeouts()).isZero();
        assertThatThrownBy(() -> balanced.acquire(ZERO)).isInstanceOf(PoolTimeoutException.class);
    }

    @Test
    void maxWaitersCountsOverAllServers() {
        start(LEAST_LOADED, sized(0, 1).maxWaiters(1));
        balanced.resize(2);
        hold(6);
        CompletableFuture<Lease<Connection>> allowed = balanced.acquireAsync();
        assertThat(failureOf(balanced.acquireAsync())).hasMessageContaining("has reached max-waiters, 1");
        assertThat(allowed).isNotDone();
        assertThat(stats().timeouts()).isOne();
    }

    @ParameterizedTest
    @EnumSource
    void withEveryServerLongDownABorrowFailsAtOnceAndNamesEach(Policy policy) {
        List.of(a, b, c).forEach(FakeServer::goDown);
        assertThat(failureAfterWaiting(() -> start(policy, sized(1, 2).required(true))))
                .isInstanceOf(PoolUnavailableException.class);
        start(policy, sized(1, 2));
        assertThat(balanced.isAvailable()).isFalse();
        outlastMaxWait();
        assertThat(failureOf(balanced.acquireAsync()))
                .isInstanceOf(PoolUnavailableException.class)
                .hasMessageContainingAll("any of its servers", "for a", "for b", "for c", "refused");
        assertThatThrownBy(balanced::tryAcquire).isInstanceOf(PoolUnavailableException.class);

        c.comeBack();
        clock.advance(ofMillis(5));
        assertThat(calls(1)).isEqualTo("c");
    }

    @Test
    void borrowersThatHaveSomewhereElseToGoWaitOutNoOutage() {
        List.of(a, b).forEach(FakeServer::goDown);
        pool = BalancedPool.<String, Connection>builder("replicas", List.of("a", "b"), servers::get)
                .failFast(true)
                .scheduler(clock)
                .build();
        assertThat(failureOf(pool.acquireAsync())).isInstanceOf(PoolUnavailableException.class);
    }

    @Test
    void aBorrowBeyondMaxWaitersIsRefusedAtOnceWhileOpensHang() {
        start(LEAST_LOADED, sized(0, 1).minIdle(0).maxWaiters(0));
        List.of(a, b, c).forEach(it -> it.beforeOpen = hang());
        Stream.generate(balanced::acquireAsync).limit(3).forEach(unused -> {});
        assertThat(failureOf(balanced.acquireAsync())).hasMessageContaining("max-waiters");
    }

    @Test
    void workIsRepeatedOnlyOnRequestAndThenOnASoundConnection() {
        start(LEAST_LOADED, sized(2, 2));
        List.of(a, b, c).forEach(FakeServer::restart);
        AtomicInteger runs = new AtomicInteger();
        ConnectionCallback<Connection, Integer, IOException> work = connection -> {
            runs.incrementAndGet();
            if (connection.dead) {
                throw new IOException("reset");
            }
            return runs.get();
        };
        assertThatThrownBy(() -> balanced.execute(work)).isInstanceOf(IOException.class);
        assertThat(runs).hasValue(1);
        assertThat(inBackground(() -> balanced.executeIdempotent(work)).result())
                .isEqualTo(3);
    }

    @Test
    void aRemovedServerDrainsAndAnAddedOneServesThoseWhoWait() {
        start(LEAST_LOADED, sized(1, 1));
        List<String> heard = new CopyOnWriteArrayList<>();
        balanced.addListener(new PoolListener() {
            @Override
            public void attached(ConnectionPool<?> pool) {
                heard.add("+" + pool.server());
            }

            @Override
            public void detached(ConnectionPool<?> pool) {
                heard.add("-" + pool.server());
            }
        });
        Lease<Connection> onA = on("a", hold(3));
        CompletableFuture<Lease<Connection>> waiter = balanced.acquireAsync();

        balanced.setServers(List.of("b", "c", "d", "d"));
        clock.advance(ofMillis(20));
        assertThat(balanced.serverOf(waiter.getNow(null))).isEqualTo("d");
        assertThat(onA.get().isClosed()).isFalse();
        onA.close();
        clock.settle();
        assertThat(a.stillOpen()).isZero();
        assertThat(balanced.server()).isEqualTo("b,c,d");
        assertThat(heard).containsExactlyInAnyOrder("+a", "+b", "+c", "+d", "-a");
    }

    @Test
    void aWaiterIsToldOfThePresentServersAndNotOfOneThatWasRemoved() {
        b.goDown();
        start(LEAST_LOADED, sized(1, 1));
        outlastMaxWait();
        hold(2);
        List<CompletableFuture<Lease<Connection>>> waiters =
                Stream.generate(balanced::acquireAsync).limit(50).toList();
        balanced.setServers(List.of("b"));
        assertThat(waiters)
                .allSatisfy(waiter -> assertThat(failureOf(waiter)).isInstanceOf(PoolUnavailableException.class));
    }

    @Test
    void aRefusedListLeavesTheOldOne() {
        start(LEAST_LOADED, sized(1, 1).required(true));
        d.goDown();
        assertThat(failureAfterWaiting(() -> balanced.setServers(List.of("d"))))
                .isInstanceOf(PoolUnavailableException.class);
        assertThatThrownBy(() -> balanced.setServers(List.of())).hasMessageContaining("servers is empty");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> balanced.setServers(Arrays.asList("a", null)))
                .withMessage("each of the servers must not be null");
        assertThatIllegalArgumentException().isThrownBy(() -> balanced.setServers(List.of("d", "no factory")));
        assertThat(balanced.pools()).hasSize(3);
        assertThat(calls(3)).isEqualTo("abc");
    }

    @Test
    void maxTotalHoldsWithoutChurn() {
        start(LEAST_LOADED, sized(0, 4).minIdle(0).maxTotal(2));
        calls(3);
        long opened = stats().opened();
        calls(60);
        assertThat(stats().opened()).isEqualTo(opened);
        List<Lease<Connection>> held = hold(2);
        assertThat(balanced.tryAcquire()).isEmpty();
        CompletableFuture<Lease<Connection>> waiter = balanced.acquireAsync();
        clock.advance(ofMillis(200));
        assertThat(waiter).isNotDone();

        held.get(0).close();
        clock.settle();
        assertThat(waiter).isCompleted();
        assertThat(a.stillOpen() + b.stillOpen() + c.stillOpen()).isEqualTo(2);
        assertThat(stats().maxActive()).isEqualTo(2);
    }

    @Test
    void aLeakThatThePoolClosedNoLongerCountsAsLoad() {
        start(LEAST_LOADED, sized(1, 2).leakThreshold(ofSeconds(1)).closeLeaks(true));
        List<Lease<Connection>> leaked = hold(2);
        clock.advance(ofSeconds(3));
        leaked.get(0).close();
        assertThat(calls(6)).isEqualTo("cabcab");
    }

    @Test
    void anEvictedLeakThatThePoolClosedNoLongerCountsAsLoad() {
        start(LEAST_LOADED, sized(1, 2).leakThreshold(ofSeconds(1)).closeLeaks(true));
        hold(1);
        balanced.evictAll();
        clock.advance(ofSeconds(3));
        assertThat(calls(6)).isEqualTo("bcabca");
    }

    @Test
    void aLeaseThatIsMeantToLastIsNoLeakEvenIfThreadBound() {
        start(LEAST_LOADED, sized(1, 2).leakThreshold(ofSeconds(1)).closeLeaks(true));
        ThreadBoundPool.of(balanced).acquire().expectLongUse();
        clock.advance(ofSeconds(3));
        assertThat(stats().leaks()).isZero();
        assertThat(stats().busy()).isOne();
    }

    @Test
    void theControlsReachEveryServer() {
        start(LEAST_LOADED, sized(1, 2).suspended(true));
        assertThat(stats().opened()).isZero();
        balanced.resume().join();
        assertThat(stats().idle()).isEqualTo(3);
        balanced.suspend().join();
        assertThat(stats().idle()).isZero();

        PoolSettings smaller = sized(1, 1).maxWaiters(7).build();
        balanced.reconfigure(smaller);
        assertThat(balanced.settings()).isEqualTo(smaller);
        List<Lease<Connection>> held = hold(3);
        CompletableFuture<Lease<Connection>> waiter = balanced.acquireAsync();
        CompletableFuture<Void> closed = balanced.closeAsync();
        assertThat(failureOf(waiter)).isInstanceOf(PoolClosedException.class);
        assertThatThrownBy(balanced::acquire).isInstanceOf(PoolClosedException.class);
        assertThatThrownBy(balanced::tryAcquire).isInstanceOf(PoolClosedException.class);
        assertThat(closed).isNotDone();
        held.forEach(Lease::close);
        closed.join();
    }
}
