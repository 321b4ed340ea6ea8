package dev.connpool.core;

import static dev.connpool.core.PoolFixture.sized;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.core.BalancedPool.Policy;
import dev.connpool.core.SimulatedServer.State;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a pool opens, and where its calls go, under steady load in simulated time. */
class LoadTest {
    private final SimulatedScheduler clock = new SimulatedScheduler(1);
    private final List<SimulatedServer> servers =
            Stream.generate(() -> new SimulatedServer(clock)).limit(9).toList();
    private final SimulatedServer first = servers.get(0);
    private ConnectionPool<Object> pool;
    private BalancedPool<Integer, Object> balanced;
    private boolean stopped;
    private int succeeded;
    private int failed;

    private void start(PoolSettings.Builder settings) {
        pool = PoolFixture.create("load", first, settings.suspended(true).build(), clock);
        var unused = pool.resume();
        clock.run(ofSeconds(1));
    }

    private void start(int count, Policy policy, PoolSettings.Builder settings) {
        balanced = BalancedPool.<Integer, Object>builder(
                        "load", IntStream.range(0, count).boxed().toList(), servers::get)
                .policy(policy)
                .settings(settings.suspended(true).build())
                .scheduler(clock)
                .build();
        pool = balanced;
        var unused = pool.resume();
        clock.run(ofMillis(100));
    }

    private void loop(int threads, Duration pause, Callable<?> call) {
        for (int i = 0; i < threads; i++) {
            clock.execute(() -> {
                while (!stopped) {
                    try {
                        call.call();
                        succeeded++;
                    } catch (Exception e) {
                        failed++;
                    }
                    clock.sleep(pause);
                }
            });
        }
    }

    private boolean callAnyServer() throws IOException {
        try (Lease<Object> lease = pool.acquire()) {
            try {
                return servers.get(balanced.serverOf(lease)).call(lease.get());
            } catch (IOException broken) {
                lease.discard(broken);
                throw broken;
            }
        }
    }

    @AfterEach
    void stop() {
        stopped = true;
        clock.run(ofSeconds(10));
        var unused = pool.closeAsync(ZERO);
        clock.run(ofSeconds(2));
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 200})
    void afterARestartABorrowerIsServedWithoutCheckingEveryDeadConnection(int maxActive) {
        first.check = ofMillis(60);
        start(sized(100, maxActive).minIdle(0));
        clock.run(ofSeconds(2));
        first.become(State.DOWN);
        first.become(State.HEALTHY);
        loop(1, ofSeconds(1), () -> pool.execute(first::call));
        clock.run(ofMillis(500));
        assertThat(List.of(succeeded, failed, first.alive())).containsExactly(1, 0, 1);
    }

    @ParameterizedTest
    @CsvSource({"1, 250, 5", "0, 250, 5", "1, 3000, 5", "1, 250, 25", "0, 250, 25", "1, 3000, 25"})
    void slowLoginsAreNotDoubled(int initSize, int loginMillisUnderLoad, int callMillis) {
        first.login = ofMillis(250);
        first.call = ofMillis(callMillis);
        start(sized(initSize, 90).minIdle(0));
        first.login = ofMillis(loginMillisUnderLoad);
        loop(50, ZERO, () -> pool.execute(first::call));
        clock.run(ofMillis(loginMillisUnderLoad + 100));
        assertThat(first.opened + first.opening).isLessThanOrEqualTo(50);
        assertThat(failed).isZero();
    }

    @Test
    void oneThreadNeedsOneConnectionHoweverSlowItsChecksAre() {
        first.login = ofMillis(750);
        first.check = ofMillis(250);
        start(sized(1, 16).minIdle(0));
        loop(1, ofSeconds(2), () -> pool.execute(first::call));
        clock.run(ofSeconds(60));
        assertThat(succeeded).isGreaterThan(20);
        assertThat(first.opened).isOne();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aServerThatFailsEveryCallAtOnceGetsAlmostNone(boolean connectionStaysSound) {
        servers.forEach(server -> server.call = ofMillis(600));
        start(3, Policy.LEAST_LOADED, sized(1, 16));
        first.become(connectionStaysSound ? State.HEALTHY : State.BREAKING_CALLS);
        loop(16, ofMillis(1), () -> {
            if (!connectionStaysSound) {
                return callAnyServer();
            }
            try (Lease<Object> lease = pool.acquire()) {
                if (balanced.serverOf(lease) == 0) {
                    lease.reportFailure();
                    throw new IOException("out of disk");
                }
                return servers.get(balanced.serverOf(lease)).call(lease.get());
            }
        });
        clock.run(ofSeconds(60));
        assertThat(succeeded).isGreaterThan(1500);
        assertThat(failed).isBetween(3, succeeded / 25);
    }

    @Test
    void aFrozenPrimaryIsLeftAlthoughItsOpensSucceedAndIsTakenBackOnceItAnswers() {
        start(3, Policy.IN_ORDER, sized(1, 16));
        loop(4, ofMillis(10), this::callAnyServer);
        first.become(State.FROZEN_BUT_CONNECTING);
        clock.run(ofSeconds(3));
        failed = 0;
        clock.run(ofSeconds(30));
        assertThat(failed).isZero();
        assertThat(servers.get(1).served).isGreaterThan(1000);

        first.become(State.HEALTHY);
        clock.run(ofSeconds(3));
        int onStandby = servers.get(1).served;
        clock.run(ofSeconds(1));
        assertThat(servers.get(1).served).isEqualTo(onStandby);
        assertThat(servers.get(2).served).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void idempotentWorkThatTimedOutOnAFrozenServerIsRepeatedOnAnother(Policy policy) {
        start(3, policy, sized(1, 16).maxWait(SimulatedServer.READ_TIMEOUT));
        first.become(State.FROZEN_BUT_CONNECTING);
        loop(
                1,
                ofMillis(10),
                () -> pool.executeIdempotent(connection -> servers.stream()
                        .filter(server -> server.owns(connection))
                        .findAny()
                        .orElseThrow()
                        .call(connection)));
        clock.run(ofSeconds(20));
        assertThat(failed).isZero();
        assertThat(succeeded).isGreaterThan(120);
    }

    @ParameterizedTest
    @EnumSource(names = {"LEAST_LOADED", "STICKY", "FIRST_FREE"})
    void atMaxTotalConnectionsAreReusedWithMoreServersThanConnections(Policy policy) {
        start(9, policy, sized(0, 4).maxTotal(8));
        loop(20, ZERO, this::callAnyServer);
        clock.run(ofSeconds(10));
        assertThat(failed).isZero();
        assertThat(succeeded).isGreaterThan(750);
        assertThat(servers.stream().mapToInt(server -> server.opened).sum())
                .as("a test of each server, eight to keep, and a few that move as the load begins")
                .isLessThan(9 + 8 + 8);
    }

    @Test
    void bargingWindowsInWhichConnectionsStandIdleComeEverLessOften() {
        first.call = Duration.ofNanos(10_000);
        start(sized(1, 1));
        for (int i = 0; i < 1000; i++) {
            Runnable borrow = () -> clock.execute(() -> {
                try (Lease<Object> lease = pool.acquire()) {
                    clock.sleep(first.call);
                }
            });
            clock.schedule(
                    () -> List.of(1, 2, 3).forEach(each -> borrow.run()),
                    (i + 1) * ofMillis(10).toNanos());
        }
        clock.run(ofSeconds(10));
        assertThat(clock.shortTimers).as("windows in 1,000 bursts").isBetween(10, 25);
    }

    /** The holder comes straight back, 300 times. Wake-ups take 100 µs, and so count as slow after the first few dozen. */
    @Test
    void onBusyProcessorsARunningThreadMayPassAWaiterOnlyInItsFirstMillisecond() {
        clock.wakeUp = Duration.ofNanos(100_000);
        first.check = ZERO;
        start(sized(1, 1));
        Duration hold = Duration.ofNanos(300_000);
        List<Long> waits = new ArrayList<>();
        loop(1, ZERO, () -> {
            for (int i = 0; i < 300; i++) {
                pool.execute(connection -> sleep(hold));
            }
            return true;
        });
        loop(1, ofMillis(5), () -> {
            long asked = clock.nanoTime();
            return pool.execute(connection -> waits.add(clock.nanoTime() - asked));
        });
        clock.run(ofSeconds(1));
        assertThat(waits.get(0)).as("handed over at the first return").isLessThan(600_000);
        assertThat(waits.get(waits.size() - 1))
                .as("passed until it has waited a millisecond")
                .isGreaterThan(1_000_000);
        assertThat(waits).allMatch(wait -> wait < 1_600_000);
        assertThat(failed).isZero();
    }

    private boolean sleep(Duration time) {
        clock.sleep(time);
        return true;
    }

    /** The advice of the manual. 8 connections serve 80 calls a second, 160 arrive, and a caller gives up after a second. */
    @ParameterizedTest
    @CsvSource({"5000, 100000, 0, 0", "500, 100000, 78, 81", "5000, 40, 78, 81"})
    void underOverloadOnlyAShortQueueDeliversRepliesInTime(int maxWaitMillis, int maxWaiters, int least, int most) {
        start(sized(8, 8).maxWait(ofMillis(maxWaitMillis)).maxWaiters(maxWaiters));
        List<Long> usefulAt = new ArrayList<>();
        long start = clock.nanoTime();
        for (int i = 0; i < 160 * 20; i++) {
            Runnable request = () -> {
                long asked = clock.nanoTime();
                var unused = pool.acquireAsync()
                        .thenAccept(lease -> clock.schedule(
                                () -> {
                                    lease.close();
                                    if (clock.nanoTime() - asked <= ofSeconds(1).toNanos()) {
                                        usefulAt.add(clock.nanoTime() - start);
                                    }
                                },
                                first.call.toNanos()));
            };
            clock.schedule(request, i * ofSeconds(1).toNanos() / 160);
        }
        clock.run(ofSeconds(20));
        long inTheLastTenSeconds =
                usefulAt.stream().filter(at -> at > ofSeconds(10).toNanos()).count();
        assertThat(inTheLastTenSeconds / 10).isBetween((long) least, (long) most);
    }
}
