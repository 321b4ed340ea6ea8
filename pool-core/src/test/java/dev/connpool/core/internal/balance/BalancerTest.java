package dev.connpool.core.internal.balance;

import static dev.connpool.core.internal.balance.Balancer.IN_ORDER;
import static dev.connpool.core.internal.balance.Balancer.LEAST_LOADED;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BalancerTest {
    private static final long MILLI = 1_000_000;
    private static final long DEAD = -1;

    private final Endpoint<String> a = new Endpoint<>("a");
    private final Endpoint<String> b = new Endpoint<>("b");
    private final Endpoint<String> c = new Endpoint<>("c");
    private final List<Endpoint<String>> all = List.of(a, b, c);

    /** It overflows during each test. */
    private long now = Long.MAX_VALUE - 500 * MILLI;

    /** One thread calls for this long, on servers with these latencies in milliseconds. Gives the calls by server. */
    private Map<String, Integer> run(Balancer balancer, int seconds, long... latencies) {
        Map<String, Integer> calls = new HashMap<>(Map.of("a", 0, "b", 0, "c", 0));
        for (long end = now + seconds * 1000L * MILLI; now - end < 0; ) {
            Endpoint<String> chosen = balancer.choose(all, () -> now);
            calls.merge(chosen.server(), 1, Integer::sum);
            long millis = latencies[all.indexOf(chosen)];
            now += Math.abs(millis) * MILLI;
            if (millis == DEAD) {
                chosen.eject(now);
            } else {
                chosen.succeeded(millis * MILLI);
            }
        }
        return calls;
    }

    @Test
    void oneThreadSpreadsItsCallsOverServersOfSimilarLatency() {
        assertThat(run(LEAST_LOADED, 4, 10, 12, 18).values()).containsOnly(100);
    }

    @Test
    void listsThatAlternateEachTakeTurns() {
        List<Endpoint<String>> others = List.of(c, new Endpoint<>("d"));
        StringBuilder order = new StringBuilder();
        for (int i = 0; i < 2; i++) {
            order.append(LEAST_LOADED.choose(List.of(a, b), () -> now).server());
            order.append(LEAST_LOADED.choose(others, () -> now).server());
        }
        assertThat(order).hasToString("acbd");
    }

    @Test
    void loadGoesToTheLeastBusyInProportionToSpeed() {
        run(LEAST_LOADED, 1, 10, 10, 40);
        for (int i = 0; i < 90; i++) {
            LEAST_LOADED.choose(all, () -> now).begin();
        }
        assertThat(List.of(a.inFlight(), b.inFlight(), c.inFlight())).containsExactly(40, 40, 10);
    }

    @Test
    void aSlowServerGetsOnlyTrialsAndIsTakenBack() {
        run(LEAST_LOADED, 1, 5, 5, 5);
        Map<String, Integer> slowed = run(LEAST_LOADED, 60, 5, 300, 5);
        assertThat(slowed.get("b")).isBetween(10, 25);
        assertThat(slowed.get("a") - slowed.get("c")).isBetween(-2, 2);
        assertThat(Balancer.isSlow(b, all)).isTrue();
        assertThat(Balancer.isSlow(b, List.of(b))).isFalse();

        run(LEAST_LOADED, 5, 5, 5, 5);
        assertThat(run(LEAST_LOADED, 3, 5, 5, 5).values()).containsOnly(200);
    }

    @Test
    void aFewLongCallsDoNotMakeAServerSlow() {
        run(LEAST_LOADED, 1, 5, 5, 5);
        b.succeeded(900 * MILLI);
        b.succeeded(900 * MILLI);
        assertThat(b.medianLatency()).isEqualTo(5 * MILLI);
        assertThat(run(LEAST_LOADED, 3, 5, 5, 5).values()).containsOnly(200);
    }

    @Test
    void aNewServerDoesNotMakeTheOthersLookSlow() {
        run(LEAST_LOADED, 1, 50, 50, 50);
        Endpoint<String> added = new Endpoint<>("d");
        added.begin();
        assertThat(added.medianLatency()).isZero();
        assertThat(LEAST_LOADED.choose(List.of(added, a), () -> now)).isSameAs(a);
    }

    @ParameterizedTest
    @EnumSource
    void aDeadServerGetsOnlyTrialsAndIsTakenBack(Balancer balancer) {
        assertThat(run(balancer, 60, DEAD, 5, 5).get("a")).isBetween(10, 25);
        run(balancer, 5, 5, 5, 5);
        assertThat(run(balancer, 3, 5, 5, 5).get("a")).isEqualTo(balancer == IN_ORDER ? 600 : 200);
    }

    @Test
    void inOrderIgnoresLoadAndLatency() {
        b.begin();
        assertThat(run(IN_ORDER, 10, DEAD, 100, 1).get("c")).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void whenAllAreDeadEachIsTried(Balancer balancer) {
        assertThat(run(balancer, 1, DEAD, DEAD, DEAD).values())
                .allSatisfy(calls -> assertThat(calls).isGreaterThan(300));
    }
}
