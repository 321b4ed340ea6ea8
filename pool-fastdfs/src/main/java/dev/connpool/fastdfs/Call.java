package dev.connpool.fastdfs;

import dev.connpool.core.CallObserver;
import dev.connpool.core.ServerAddress;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One call of the client: what its errors must name, and what its steps need not ask a tracker twice. */
final class Call {
    private final String operation;
    private final @Nullable FileId file;
    private CallObserver.Call observation;
    private @Nullable ServerAddress server;
    private @Nullable FileId owned;
    private @Nullable Ownership ownership;

    Call(String operation, @Nullable FileId file, CallObserver.Call observation) {
        this.operation = operation;
        this.file = file;
        this.observation = observation;
    }

    void goesTo(ServerAddress server) {
        this.server = server;
        if (observation != CallObserver.Call.NONE) {
            observation.server(server.toString());
        }
    }

    Ownership remember(FileId id, Ownership ownership) {
        this.owned = id;
        this.ownership = ownership;
        return ownership;
    }

    @Nullable
    Ownership ownershipOf(FileId id) {
        return id.equals(owned) ? ownership : null;
    }

    /** For a stream, which outlives the observation of its opening. */
    void endObservation() {
        observation = CallObserver.Call.NONE;
    }

    /** An interrupt closes the socket in use. It is no reason to try the next server. */
    void checkInterrupt(@Nullable Throwable cause) {
        if (Thread.currentThread().isInterrupted()) {
            throw interrupted(cause);
        }
    }

    FastDfsException interrupted(@Nullable Throwable cause) {
        return new FastDfsException(message("the thread was interrupted"), cause);
    }

    FastDfsException notFound() {
        return new FastDfsException.NotFound(message("no such file"));
    }

    FastDfsException badRequest(String reason) {
        return new FastDfsException.BadRequest(message(reason));
    }

    FastDfsException unavailable(String reason, @Nullable Throwable cause) {
        return new FastDfsException.Unavailable(message(reason), cause);
    }

    FastDfsException outcomeUnknown(String reason, Throwable cause) {
        return new FastDfsException.OutcomeUnknown(message("the outcome is unknown: " + reason), cause);
    }

    FastDfsException local(String reason, IOException cause) {
        return new FastDfsException(message(reason + ": " + cause), cause);
    }

    /** The type that fits what a server did. */
    FastDfsException typed(IOException failure, String reason) {
        if (failure instanceof Verifier.Mismatch) {
            return new FastDfsException.Corrupt(message(reason));
        }
        if (!(failure instanceof Refusal refusal)) {
            return unavailable(reason, failure instanceof Connections.Unreachable ? failure.getCause() : failure);
        }
        FastDfsException typed = switch (refusal.status) {
            case Refusal.NOT_FOUND -> notFound();
            case Refusal.TRY_AGAIN, Refusal.BUSY -> unavailable(reason, null);
            case Refusal.NO_SPACE -> new FastDfsException.NoSpace(message(reason));
            case Refusal.INVALID, Refusal.EXISTS -> badRequest(reason);
            default -> new FastDfsException(message(reason), null);
        };
        typed.status = refusal.status;
        return typed;
    }

    static String describe(Throwable failure) {
        return failure.getMessage() == null ? failure.getClass().getSimpleName() : failure.getMessage();
    }

    private String message(String reason) {
        return "FastDFS " + operation + (file == null ? "" : " of " + file) + " failed"
                + (server == null ? "" : " on " + server) + ": " + reason;
    }
}
