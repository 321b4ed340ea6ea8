package dev.connpool.client;

import dev.connpool.core.Lease;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The retry loop of one call. A subclass supplies the servers and the exceptions. After an {@link IOException}, the first
 * of these that applies decides what comes next, unless {@link #decide} knows better:
 *
 * <ol>
 *   <li>A change {@linkplain #mayBeApplied may have been applied}: the outcome is unknown.
 *   <li>The thread is interrupted, or failed attempts have used up the {@link Deadline}'s network time: give up.
 *   <li>Only the connection was lost: the same server again, for three tries in all.
 *   <li>Otherwise, the next server.
 * </ol>
 *
 * @param <C> the connection type
 * @param <X> the exception of a call that has failed for good
 */
public abstract class Attempts<C extends ClientConnection, X extends Exception> {
    /** What follows a failed attempt. */
    public enum Next {
        /** Another connection to the same server. */
        SAME_SERVER,
        /** The next server, if there is one. */
        NEXT_SERVER,
        /** Nothing, and the call has changed nothing. */
        GIVE_UP,
        /** Nothing, and the call may have changed something. */
        OUTCOME_UNKNOWN
    }

    /** After one lost connection the pool validates its others, so a further try is on one that is known to be good. */
    private static final int TRIES_ON_ONE_SERVER = 3;

    private final Deadline deadline;
    private boolean started;
    private int lostConnections;

    /** Creates the loop, whose attempts share the deadline. */
    protected Attempts(Deadline deadline) {
        this.deadline = deadline;
    }

    /** Moves to the next server, or to the first. False if none is left. */
    protected abstract boolean nextServer();

    /** Borrows from the present server's pool. An {@link IOException} counts as a failed attempt. */
    protected abstract Lease<C> acquire(Duration maxWait) throws IOException;

    /** The exception that ends the call. There is no last failure if there was no server to try. */
    protected abstract X finalException(@Nullable IOException last, boolean outcomeUnknown);

    /** Whether the failed attempt may have made a change that must not be made twice. */
    protected boolean mayBeApplied(IOException failure) {
        return false;
    }

    /** Sees each failure, and may overrule the usual next step or end the call by throwing. */
    protected Next decide(IOException failure, Next usual) throws X {
        return usual;
    }

    /** Runs the exchange on one borrowed connection after another, until it succeeds. */
    public final <T extends @Nullable Object> T run(Exchange<C, T> exchange) throws X {
        start();
        while (true) {
            try (Borrowed<C> borrowed = borrow()) {
                return exchange.run(borrowed.connection());
            } catch (IOException e) {
                failed(e);
            }
        }
    }

    /** Starts an attempt that {@link #run} cannot hold, such as a stream's. Report its failure to {@link #failed}. */
    public final Borrowed<C> borrow() throws IOException, X {
        start();
        try {
            return new Borrowed<>(acquire(deadline.startWait()));
        } finally {
            deadline.endWait();
        }
    }

    /** Prepares the next attempt after a failed one, or throws if there is to be none. */
    public final void failed(IOException failure) throws X {
        Next next = decide(failure, usualNext(failure));
        if (next == Next.SAME_SERVER) {
            return;
        }
        lostConnections = 0;
        if (next != Next.NEXT_SERVER || !nextServer()) {
            throw finalException(failure, next == Next.OUTCOME_UNKNOWN);
        }
    }

    /** Gives a later failure all its tries and all its time, as after a transfer has made progress. */
    public final void resetRetries() {
        lostConnections = 0;
        deadline.renew();
    }

    /** The deadline that the attempts share. */
    protected final Deadline deadline() {
        return deadline;
    }

    /** Moves to the first server, unless that is done. */
    protected final void start() throws X {
        if (!started) {
            if (!nextServer()) {
                throw finalException(null, false);
            }
            started = true;
        }
    }

    private Next usualNext(IOException failure) {
        boolean timeLeft = deadline.attemptFailed();
        if (mayBeApplied(failure)) {
            return Next.OUTCOME_UNKNOWN;
        }
        if (!timeLeft || Thread.currentThread().isInterrupted()) {
            return Next.GIVE_UP;
        }
        boolean lost = failure instanceof ConnectionLostException;
        return lost && ++lostConnections < TRIES_ON_ONE_SERVER ? Next.SAME_SERVER : Next.NEXT_SERVER;
    }
}
