package dev.connpool.core.internal;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BargingPolicyTest {
    private static final long MAX_WAIT = SECONDS.toNanos(5);

    private final BargingPolicy<String> policy = new BargingPolicy<>(0);

    private void handOffsTake(long micros) {
        IntStream.range(0, 500).forEach(i -> policy.handOffTook(MICROSECONDS.toNanos(micros)));
    }

    @Test
    void theWindowFollowsTheCostOfAHandOffWithinItsBounds() {
        assertThat(policy.windowNanos(40, 10, MAX_WAIT)).isEqualTo(BargingPolicy.SHORTEST_WINDOW);
        handOffsTake(10);
        assertThat(policy.windowNanos(40, 10, MAX_WAIT)).isCloseTo(MICROSECONDS.toNanos(320), withinPercentage(5));
        policy.handOffTook(SECONDS.toNanos(1));
        assertThat(policy.windowNanos(40, 10, MAX_WAIT)).isLessThan(MICROSECONDS.toNanos(400));
        handOffsTake(1000);
        assertThat(policy.windowNanos(40, 10, MAX_WAIT)).isEqualTo(MILLISECONDS.toNanos(1));
    }

    @Test
    void theWindowsAheadOfAWaiterTakeATwentiethOfItsDeadlineAtMost() {
        handOffsTake(1000);
        assertThat(500 * policy.windowNanos(5000, 10, MAX_WAIT)).isEqualTo(MAX_WAIT / 20);
        assertThat(4 * policy.windowNanos(40, 10, MILLISECONDS.toNanos(40))).isEqualTo(MILLISECONDS.toNanos(2));
    }

    @Test
    void windowsInWhichConnectionsStandIdleComeEverLessOften() {
        int windows = 0;
        for (long now = 0; now < SECONDS.toNanos(10); now += BargingPolicy.SHORTEST_WINDOW) {
            if (!policy.isPaused(now)) {
                windows++;
                policy.windowNanos(40, 10, MAX_WAIT);
                policy.admit(new Slot<>("idle", 0, slot -> {}));
                policy.closeWindow(now, slot -> true);
            }
        }
        assertThat(windows).isBetween(15, 25);
    }
}
