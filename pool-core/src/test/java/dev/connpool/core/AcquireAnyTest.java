package dev.connpool.core;

import static dev.connpool.core.BalancedPool.Policy.FIRST_FREE;
import static dev.connpool.core.BalancedPool.Policy.IN_ORDER;
import static dev.connpool.core.BalancedPool.Policy.LEAST_LOADED;
import static dev.connpool.core.BalancedPool.Policy.STICKY;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.BalancedPool.Policy;
import dev.connpool.core.FakeServer.Connection;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class AcquireAnyTest extends PoolFixture {
    private static final List<String> ABC = List.of("a", "b", "c");
    private static final Duration WAIT = ofSeconds(5);

    private final Map<String, FakeServer> servers = new ConcurrentHashMap<>();
    private KeyedPool<String, Connection> keyed;

    private void startKeyed(PoolSettings.Builder settings) {
        keyed = KeyedPool.create("files", this::serverOf, settings.build(), clock);
    }

    private FakeServer serverOf(String key) {
        return servers.computeIfAbsent(key, unused -> new FakeServer());
    }

    @AfterEach
    void closeKeyed() {
        finish(inBackground(() -> close(keyed, Duration.ZERO)));
        servers.values().forEach(it -> server.connections.addAll(it.connections));
    }

    private ServerLease<String, Connection> borrow(List<String> from, Policy policy) {
        ServerLease<String, Connection> lease = keyed.acquireAny(from, policy, WAIT);
        clock.settle();
        return lease;
    }

    /** Borrows on another thread, and returns once that has parked or has its answer. */
    private CompletableFuture<ServerLease<String, Connection>> waiter(List<String> from, Policy policy) {
        Background<ServerLease<String, Connection>> borrower = inBackground(() -> keyed.acquireAny(from, policy, WAIT));
        until(() -> borrower.outcome().isDone() || clock.isParked(borrower.thread()));
        clock.settle();
        return borrower.outcome();
    }

    /** One thread calls for this long, on servers with these latencies in milliseconds. Gives the calls by server. */
    private Map<String, Integer> run(int seconds, long... latencies) {
        Map<String, Integer> calls = new HashMap<>(Map.of("a", 0, "b", 0, "c", 0));
        for (Duration end = clock.elapsed().plusSeconds(seconds);
                clock.elapsed().compareTo(end) < 0; ) {
            try (ServerLease<String, Connection> lease = borrow(ABC, LEAST_LOADED)) {
                calls.merge(lease.server(), 1, Integer::sum);
                clock.advance(ofMillis(latencies[ABC.indexOf(lease.server())]));
            }
        }
        return calls;
    }

    @Test
    void oneThreadSpreadsItsCallsOverServersOfSimilarLatency() {
        startKeyed(sized(1, 4));
        assertThat(run(4, 10, 12, 18).values()).containsOnly(100);
    }

    @Test
    void eachCallNamesItsOwnServersWhichNeedNoAnnouncing() {
        startKeyed(sized(0, 4));
        StringBuilder order = new StringBuilder();
        for (List<String> from : List.of(List.of("a", "b"), List.of("c", "d"), List.of("a", "b"), List.of("c", "d"))) {
            try (ServerLease<String, Connection> lease = borrow(from, LEAST_LOADED)) {
                order.append(lease.server());
            }
        }
        assertThat(order).hasToString("acbd");
        assertThatThrownBy(() -> borrow(List.of(), IN_ORDER)).hasMessageContaining("servers is empty");
    }

    @Test
    void loadGoesToTheLeastBusyInProportionToSpeed() {
        startKeyed(sized(1, 100));
        run(1, 10, 10, 40);
        Stream.generate(() -> borrow(ABC, LEAST_LOADED)).limit(90).forEach(unused -> {});
        assertThat(ABC).map(key -> keyed.find(key).orElseThrow().stats().busy()).containsExactly(40, 40, 10);
    }

    @Test
    void aSlowServerGetsOnlyTrialsAndIsTakenBack() {
        startKeyed(sized(1, 4));
        run(1, 5, 5, 5);
        Map<String, Integer> slowed = run(60, 5, 300, 5);
        assertThat(slowed.get("b")).isBetween(10, 25);
        assertThat(slowed.get("a") - slowed.get("c")).isBetween(-2, 2);
        assertThat(keyed.responsive(ABC)).containsExactly("a", "c");
        assertThat(keyed.responsive(List.of("b"))).containsExactly("b");

        run(5, 5, 5, 5);
        assertThat(run(3, 5, 5, 5).values()).containsOnly(200);
    }

    @Test
    void neitherAFewLongCallsNorLongTransfersAfterAQuickAnswerMakeAServerSlow() {
        startKeyed(sized(1, 4));
        run(1, 5, 5, 5);
        for (int i = 0; i < 10; i++) {
            try (ServerLease<String, Connection> lease = borrow(List.of("b"), LEAST_LOADED)) {
                clock.advance(ofMillis(i < 8 ? 5 : 900));
                lease.answered();
                clock.advance(ofMillis(900));
            }
        }
        assertThat(run(3, 5, 5, 5).values()).containsOnly(200);
    }

    @Test
    void aNewServerDoesNotMakeTheOthersLookSlow() {
        startKeyed(sized(1, 4));
        run(1, 50, 50, 50);
        borrow(List.of("d"), LEAST_LOADED);
        assertThat(borrow(List.of("d", "a"), LEAST_LOADED).server()).isEqualTo("a");
    }

    @ParameterizedTest
    @CsvSource({"100, 0, aaaaaa", "100, 900, abcabc", "1000, 0, abcabc"})
    void stickyStaysOnlyWithAServerThatHasJustAnsweredQuickly(long callMicros, long pauseMicros, String expected) {
        startKeyed(sized(1, 4));
        keyed.keep(ABC);
        StringBuilder order = new StringBuilder();
        while (order.length() < expected.length()) {
            try (ServerLease<String, Connection> lease = borrow(ABC, STICKY)) {
                order.append(lease.server());
                clock.advance(Duration.ofNanos(1000 * callMicros));
            }
            clock.advance(Duration.ofNanos(1000 * pauseMicros));
        }
        assertThat(order).hasToString(expected);
    }

    @Test
    void stickyLeavesAServerThatIsFullOrSilentOrHasFailed() {
        startKeyed(sized(2, 2));
        keyed.keep(ABC);
        borrow(ABC, STICKY).close();
        assertThat(Stream.generate(() -> borrow(ABC, STICKY).server()).limit(3)).containsExactly("a", "a", "b");

        List<String> silent = List.of("d", "e");
        borrow(silent, STICKY).close();
        assertThat(borrow(silent, STICKY).server()).isEqualTo("d");
        clock.advance(ofMillis(1));
        assertThat(borrow(silent, STICKY).server()).isEqualTo("e");

        List<String> failing = List.of("f", "g");
        borrow(failing, STICKY).close();
        borrow(failing, STICKY).discard();
        assertThat(borrow(failing, STICKY).server()).isEqualTo("g");
    }

    @Test
    void firstFreeLeavesItsFirstServerOnlyWhileThatIsExhausted() {
        startKeyed(sized(1, 1));
        ServerLease<String, Connection> first = borrow(ABC, FIRST_FREE);
        ServerLease<String, Connection> second = borrow(ABC, FIRST_FREE);
        assertThat(List.of(first.server(), second.server())).containsExactly("a", "b");
        first.close();
        assertThat(borrow(ABC, FIRST_FREE).server()).isEqualTo("a");
    }

    @ParameterizedTest
    @EnumSource
    void theLastUsableServerIsNeverEjected(Policy policy) {
        startKeyed(sized(1, 4));
        for (int i = 0; i < 20; i++) {
            borrow(ABC, policy).discard();
        }
        assertThat(ABC).filteredOn(keyed::isAvailable).hasSize(1);
    }

    @ParameterizedTest
    @EnumSource
    void errorsThatEveryServerGivesEjectNoneAndNeitherDoReplacedConnections(Policy policy) {
        startKeyed(sized(1, 4));
        for (int i = 0; i < 20; i++) {
            List<String> from = policy == LEAST_LOADED ? ABC : List.of("a");
            borrow(from, policy).discard(new IllegalStateException("duplicate key"));
            borrow(ABC, policy).replace();
        }
        assertThat(ABC).allMatch(keyed::isAvailable);
    }

    @Test
    void errorsThatComeByChanceEjectNoServer() {
        startKeyed(sized(1, 4));
        Random random = new Random(1);
        for (int i = 0; i < 3000; i++) {
            try (ServerLease<String, Connection> lease = keyed.acquireAny(ABC, LEAST_LOADED, WAIT)) {
                if (random.nextInt(100) < 30) {
                    lease.reportFailure();
                }
            }
        }
        assertThat(ABC).allMatch(keyed::isAvailable);
    }

    @Test
    void atMaxTotalTheIdleConnectionsOfOtherKeysGiveWay() {
        startKeyed(sized(0, 8).maxTotal(8));
        Stream.generate(() -> keyed.acquire("other")).limit(8).toList().forEach(Lease::close);
        List<String> five = List.of("a", "b", "c", "d", "e");
        for (int i = 0; i < 8; i++) {
            CompletableFuture<?> borrow = waiter(five, LEAST_LOADED);
            assertThat(borrow).succeedsWithin(ofSeconds(30));
        }
    }

    @Test
    void anEjectedServerSendsItsWaitersOnAndComesBackOnlyAfterIsAliveHasPassed() {
        startKeyed(sized(1, 1));
        ServerLease<String, Connection> held = borrow(ABC, IN_ORDER);
        CompletableFuture<ServerLease<String, Connection>> waiter = waiter(ABC, IN_ORDER);
        keyed.eject("a");
        clock.settle();
        assertThat(waiter.join().server()).isEqualTo("b");

        held.close();
        serverOf("a").beforeCheck = () -> {
            throw new IllegalStateException("no answer");
        };
        clock.advance(ofSeconds(20));
        assertThat(keyed.isAvailable("a")).isFalse();
        serverOf("a").beforeCheck = () -> {};
        clock.advance(ofSeconds(1));
        assertThat(keyed.isAvailable("a")).isTrue();
    }

    @Test
    void aSuspendedPoolOpensNothingToTestAnEjectedServer() {
        startKeyed(sized(1, 1));
        borrow(ABC, IN_ORDER).close();
        keyed.eject("a");
        keyed.suspend().join();
        clock.advance(ofSeconds(60));
        assertThat(serverOf("a").attempts).hasValue(1);
    }

    @ParameterizedTest
    @EnumSource
    void aRestartOfEveryServerCostsNoBorrow(Policy policy) {
        startKeyed(sized(1, 2));
        ABC.forEach(key -> serverOf(key).refuseOpens());
        CompletableFuture<ServerLease<String, Connection>> waiter = waiter(ABC, policy);
        clock.advance(ofSeconds(3));
        assertThat(waiter).isNotDone();
        serverOf("c").comeBack();
        clock.advance(ofMillis(100));
        assertThat(waiter.join().server()).isEqualTo("c");
    }
}
