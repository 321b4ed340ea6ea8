package dev.connpool.core;

import static java.time.Duration.ofMillis;

import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;

/** A server in simulated time, whose state a test changes. Its connections are bare objects. */
final class SimulatedServer implements ConnectionFactory<Object> {
    static final Duration READ_TIMEOUT = Duration.ofSeconds(1);

    enum State {
        HEALTHY,
        /** Its port is closed, and its connections are gone. */
        DOWN,
        /** It turns logins away, and its connections are gone. */
        REFUSING,
        /** It answers nothing. */
        FROZEN,
        /** As FROZEN, but an open only connects, and so succeeds. */
        FROZEN_BUT_CONNECTING,
        /** It logs in and answers pings, but every call loses its connection. */
        BREAKING_CALLS,
        /** Everything takes ten times as long. */
        SLOW
    }

    Duration login = ofMillis(20);
    Duration check = ofMillis(2);
    Duration call = ofMillis(100);
    Runnable beforeOpen = () -> {};
    State state = State.HEALTHY;
    int opening;
    int hungChecks;
    int opened;
    int served;

    private final SimulatedScheduler clock;
    private final Set<Object> alive = new HashSet<>();

    SimulatedServer(SimulatedScheduler clock) {
        this.clock = clock;
    }

    void become(State next) {
        state = next;
        if (next == State.DOWN || next == State.REFUSING) {
            alive.clear();
        }
    }

    int alive() {
        return alive.size();
    }

    boolean owns(Object connection) {
        return alive.contains(connection);
    }

    boolean isFrozen() {
        return state == State.FROZEN || state == State.FROZEN_BUT_CONNECTING;
    }

    @Override
    public Object open() throws IOException {
        beforeOpen.run();
        opening++;
        take(state == State.DOWN ? ofMillis(1) : login);
        while (state == State.FROZEN) {
            clock.sleep(ofMillis(250));
        }
        opening--;
        if (state == State.DOWN || state == State.REFUSING) {
            throw state == State.DOWN ? new ConnectException("refused") : new IOException("starting up");
        }
        Object connection = new Object();
        alive.add(connection);
        opened++;
        return connection;
    }

    @Override
    public boolean isAlive(Object connection) {
        int hangs = isFrozen() || state == State.SLOW ? 1 : 0;
        hungChecks += hangs;
        take(isFrozen() ? READ_TIMEOUT : check);
        hungChecks -= hangs;
        return !isFrozen() && alive.contains(connection);
    }

    @Override
    public void close(Object connection) {
        alive.remove(connection);
    }

    /** How long a call that starts now takes, until its reply or its failure. */
    Duration callTime(Object connection) {
        boolean failsAtOnce = state == State.BREAKING_CALLS || !alive.contains(connection);
        return failsAtOnce ? ofMillis(1) : isFrozen() ? READ_TIMEOUT : slowed(call);
    }

    /** Ends a call that has taken its time. */
    boolean reply(Object connection) throws IOException {
        if (isFrozen()) {
            throw new SocketTimeoutException();
        }
        if (state == State.BREAKING_CALLS || !alive.contains(connection)) {
            throw new IOException("reset");
        }
        served++;
        return true;
    }

    boolean call(Object connection) throws IOException {
        clock.sleep(callTime(connection));
        return reply(connection);
    }

    private void take(Duration time) {
        clock.sleep(slowed(time));
    }

    private Duration slowed(Duration time) {
        return state == State.SLOW ? time.multipliedBy(10) : time;
    }
}
