package dev.connpool.core;

/** Watches the calls of a client, for traces and timers, without tying the client to a framework. Users may implement it. */
@FunctionalInterface
public interface CallObserver {

    /** Observes nothing. */
    CallObserver NONE = (pool, operation) -> Call.NONE;

    /** A call begins on this thread; {@code operation} is one of a small fixed set of names. */
    Call start(String pool, String operation);

    /** One call in progress, closed on the thread that started it. */
    interface Call extends AutoCloseable {
        /** Records nothing. */
        Call NONE = new Call() {};

        /** The call goes to this server. After a failover, the last one counts. */
        default void server(String server) {}

        /** The call failed. */
        default void failed(Throwable failure) {}

        @Override
        default void close() {}
    }
}
