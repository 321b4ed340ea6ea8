package dev.connpool.client;

/** A pooled connection that follows its protocol's framing. */
public interface ClientConnection extends AutoCloseable {

    /** The socket that it uses at present. */
    TimedSocket socket();

    /** Whether every request was written whole, and every reply has arrived whole. */
    boolean isInStep();

    /** Whether the next borrower may have it. Only the framing and the socket decide, whatever a call has thrown. */
    default boolean isReusable() {
        return isInStep() && socket().isUsable();
    }

    @Override
    default void close() {
        socket().close();
    }
}
