package dev.connpool.fastdfs.internal.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.Scheduler;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;

/** All on one thread: time passes, and timers fire, while an attempt is being sent. */
class HedgerTest implements Scheduler {
    private static final long MILLI = 1_000_000;
    private static final long USUAL = 20 * MILLI;

    private final Queue<Runnable> timers = new ArrayDeque<>();
    private final Queue<Runnable> workers = new ArrayDeque<>();
    private final Hedger hedger = new Hedger(this);
    private final List<Server> hedges = new ArrayList<>();
    private boolean workersAreBusy;
    private boolean hedgesRefuse;
    private boolean callerIsLate;
    private int timesWithNoConnection;
    private int timerRunsDuringASend = 1;
    private long usualLatency;
    private long now;

    @Test
    void whenEveryRequestIsSlowOneInTwentyIsHedged() throws IOException {
        for (int i = 1; i <= 1000; i++) {
            send(new Server(10 * USUAL, false), USUAL);
            assertThat(hedges).hasSize(i / 20);
        }
    }

    @Test
    void aLongCalmSavesUpOnlyAFewHedges() throws IOException {
        earn(10_000);
        for (int i = 0; i < 100; i++) {
            send(new Server(10 * USUAL, false), USUAL);
        }
        assertThat(hedges.size()).isBetween(20, 25);
    }

    @Test
    void onlyARequestThatIsFarSlowerThanUsualIsHedged() throws IOException {
        earn(100);
        send(new Server(2 * USUAL - 1, false), USUAL);
        send(new Server(9 * MILLI, false), 1000);
        send(new Server(10 * USUAL, false), 0);
        assertThat(hedges).isEmpty();

        Server slow = new Server(2 * USUAL, false);
        Server winner = send(slow, USUAL);
        assertThat(hedges).containsExactly(winner);
        assertThat(slow.closes).isEqualTo(1);
        assertThat(winner.closes).isZero();
    }

    @Test
    void anAnswerThatOnlyWaitsToBeReadIsNotHedged() throws IOException {
        earn(100);
        callerIsLate = true;

        send(new Server(10 * USUAL, false), USUAL);

        assertThat(hedges).isEmpty();
    }

    @Test
    void aHedgeThatComesTooLateIsClosedAndLeavesTheFirstAlone() throws IOException {
        earn(20);
        workersAreBusy = true;
        Server slow = new Server(10 * USUAL, false);

        assertThat(send(slow, USUAL)).isSameAs(slow);
        workers.remove().run();

        assertThat(hedges.get(0).closes).isEqualTo(1);
        assertThat(slow.cancelled).isFalse();
        assertThat(slow.closes).isZero();
    }

    @Test
    void aHedgeThatFindsNoConnectionCostsNothingAndIsTriedAgain() throws IOException {
        earn(20);
        timesWithNoConnection = 1;
        timerRunsDuringASend = 2;

        Server winner = send(new Server(10 * USUAL, false), USUAL);

        assertThat(hedges).containsExactly(winner);
    }

    @Test
    void theFailureOfTheFirstCountsAndThatOfAHedgeDoesNot() throws IOException {
        earn(20);
        Server slow = new Server(10 * USUAL, false);
        hedgesRefuse = true;

        assertThat(send(slow, USUAL)).isSameAs(slow);
        assertThat(hedges.get(0).closes).isEqualTo(1);
        assertThatThrownBy(() -> send(new Server(0, true), USUAL)).hasMessage("refused");
    }

    @Test
    void oneTimerServesAllRequestsAndStopsAfterTheLast() throws IOException {
        earn(100);
        assertThat(timers).hasSize(1);
        timers.remove().run();
        assertThat(timers).isEmpty();
    }

    private void earn(int requests) throws IOException {
        for (int i = 0; i < requests; i++) {
            send(new Server(0, false), USUAL);
        }
    }

    private Server send(Server first, long usual) throws IOException {
        usualLatency = usual;
        return hedger.send(first, "");
    }

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    public Timer schedule(Runnable task, long delayNanos) {
        timers.add(task);
        return () -> timers.remove(task);
    }

    @Override
    public void execute(Runnable task) {
        workers.add(task);
    }

    @Override
    public void parkUntil(long deadline) {
        throw new UnsupportedOperationException();
    }

    private final class Server implements Hedger.Attempt<String, Server> {
        private final long takes;
        private final boolean refuses;
        boolean cancelled;
        int closes;

        Server(long takes, boolean refuses) {
            this.takes = takes;
            this.refuses = refuses;
        }

        @Override
        public void send(String request) throws IOException {
            for (int run = 0; takes > 0 && run < timerRunsDuringASend; run++) {
                now += takes;
                timers.remove().run();
                if (!workersAreBusy && !workers.isEmpty()) {
                    workers.remove().run();
                }
            }
            if (cancelled || refuses) {
                throw new IOException(cancelled ? "closed" : "refused");
            }
        }

        @Override
        public boolean canHedge() {
            return true;
        }

        @Override
        public boolean isUnanswered() {
            return !callerIsLate;
        }

        @Override
        public long usualLatency() {
            return usualLatency;
        }

        @Override
        public Server openHedge() {
            if (timesWithNoConnection-- > 0) {
                return null;
            }
            Server hedge = new Server(0, hedgesRefuse);
            hedges.add(hedge);
            return hedge;
        }

        @Override
        public void cancel() {
            cancelled = true;
        }

        @Override
        public void close() {
            closes++;
        }
    }
}
