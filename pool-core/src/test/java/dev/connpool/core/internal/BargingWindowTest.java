package dev.connpool.core.internal;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BargingWindowTest {
    private static final long MAX_WAIT = SECONDS.toNanos(5);

    private long handOff;

    private void handOffsTake(long micros) {
        IntStream.range(0, 500).forEach(i -> handOff = Barging.average(handOff, MICROSECONDS.toNanos(micros)));
    }

    @Test
    void theWindowFollowsTheCostOfAHandOffWithinItsBounds() {
        assertThat(Barging.windowNanos(handOff, 40, 10, MAX_WAIT)).isEqualTo(Barging.SHORTEST_WINDOW);
        handOffsTake(10);
        assertThat(Barging.windowNanos(handOff, 40, 10, MAX_WAIT))
                .isCloseTo(MICROSECONDS.toNanos(320), withinPercentage(5));
        handOff = Barging.average(handOff, SECONDS.toNanos(1));
        assertThat(Barging.windowNanos(handOff, 40, 10, MAX_WAIT)).isLessThan(MICROSECONDS.toNanos(400));
        handOffsTake(1000);
        assertThat(Barging.windowNanos(handOff, 40, 10, MAX_WAIT)).isEqualTo(MILLISECONDS.toNanos(1));
    }

    @Test
    void theWindowsAheadOfAWaiterTakeATwentiethOfItsDeadlineAtMost() {
        handOffsTake(1000);
        assertThat(500 * Barging.windowNanos(handOff, 5000, 10, MAX_WAIT)).isEqualTo(MAX_WAIT / 20);
        assertThat(4 * Barging.windowNanos(handOff, 40, 10, MILLISECONDS.toNanos(40)))
                .isEqualTo(MILLISECONDS.toNanos(2));
    }
}
