package dev.connpool.ssdb;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class PollingTest {
    private static final long READ_NANOS = 1000;

    private long now;
    private final Polling polling = new Polling(() -> now);

    @Test
    void aNearServerIsPolledOnEveryCallUntilItAnswers() throws IOException {
        assertThat(nanosPolled(100, 20_000)).isEqualTo(100 * 20_000);
    }

    @Test
    void aFarServerCostsUnderATenthOfAMicrosecondACall() throws IOException {
        assertThat(nanosPolled(1, 1_000_000)).isEqualTo(Polling.WINDOW_NANOS);
        assertThat(nanosPolled(100_000, 1_000_000)).isLessThan(100_000 * 100);
    }

    @Test
    void pollingResumesAfterASlowSpell() throws IOException {
        nanosPolled(100_000, 1_000_000);
        nanosPolled(Polling.LONGEST_REST, 20_000);
        assertThat(nanosPolled(100, 20_000)).isEqualTo(100 * 20_000);
    }

    private long nanosPolled(int calls, long replyNanos) throws IOException {
        long start = now;
        for (int i = 0; i < calls; i++) {
            long arrival = now + replyNanos;
            polling.run(() -> {
                now += READ_NANOS;
                return now >= arrival;
            });
        }
        return now - start;
    }
}
