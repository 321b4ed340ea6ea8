package dev.connpool.client;

import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.Lease;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Two servers. Each borrow takes 6 s on the test's clock, and its connection breaks. */
class AttemptsTest {
    private final IOException lost = new ConnectionLostException("lost", null);

    private final TestClock clock = new TestClock();
    private final List<Integer> servers = new ArrayList<>();
    private final List<Duration> waitsAllowed = new ArrayList<>();
    private int discarded;
    private boolean write;

    @Test
    void aLostConnectionIsTriedAgainOnTheSameServerFirst() {
        assertFails(ofSeconds(10), Duration.ZERO, lost, "failed");
        assertThat(servers).containsExactly(1, 1, 1, 2, 2, 2);
        assertThat(discarded).isEqualTo(6);
    }

    @Test
    void anyOtherFailureMovesOnAtOnce() {
        assertFails(ofSeconds(10), Duration.ZERO, new SocketTimeoutException(), "failed");
        assertThat(servers).containsExactly(1, 2);
    }

    @Test
    void aChangeThatMayBeAppliedIsNeverRepeated() {
        write = true;
        assertFails(ofSeconds(10), Duration.ZERO, lost, "unknown");
        assertThat(servers).containsExactly(1);
    }

    @Test
    void attemptsShareBothTimeoutsAndAUsedUpWaitDoesNotBecomeZero() {
        assertFails(ofSeconds(10), ofSeconds(10), lost, "failed");
        assertThat(waitsAllowed).containsExactly(ofSeconds(10), ofSeconds(4), ofNanos(1));
    }

    @Test
    void aConfiguredWaitOfZeroStaysZero() {
        assertFails(Duration.ZERO, ofSeconds(15), lost, "failed");
        assertThat(waitsAllowed).containsExactly(Duration.ZERO, Duration.ZERO);
    }

    private void assertFails(Duration maxWait, Duration eachAttempt, IOException failure, String outcome) {
        assertThatThrownBy(() -> new TwoServers(maxWait).run(connection -> {
                    clock.advance(eachAttempt);
                    throw failure;
                }))
                .hasMessage(outcome)
                .hasCause(failure);
    }

    private final class TwoServers extends Attempts<ClientConnection, IllegalStateException> {
        private int server;

        TwoServers(Duration maxWait) {
            super(new Deadline(clock, maxWait, ofSeconds(30)));
        }

        @Override
        protected boolean nextServer() {
            return ++server <= 2;
        }

        @Override
        protected Lease<ClientConnection> acquire(Duration maxWait) {
            servers.add(server);
            waitsAllowed.add(maxWait);
            clock.advance(ofSeconds(6));
            return new OutOfStep();
        }

        @Override
        protected boolean mayBeApplied(IOException failure) {
            return write;
        }

        @Override
        protected IllegalStateException finalException(IOException last, boolean outcomeUnknown) {
            return new IllegalStateException(outcomeUnknown ? "unknown" : "failed", last);
        }
    }

    private final class OutOfStep implements Lease<ClientConnection>, ClientConnection {
        @Override
        public ClientConnection get() {
            return this;
        }

        @Override
        public TimedSocket socket() {
            throw new UnsupportedOperationException();
        }

        @Override
        public boolean isInStep() {
            return false;
        }

        @Override
        public boolean isBrokenBy(Throwable failure) {
            return false;
        }

        @Override
        public void discard() {
            discarded++;
        }

        @Override
        public void close() {
            throw new AssertionError("a connection that is out of step went back to the pool");
        }
    }
}
