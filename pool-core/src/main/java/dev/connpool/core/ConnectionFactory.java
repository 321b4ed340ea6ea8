package dev.connpool.core;

/**
 * Opens, checks and closes the connections of one server. The pool calls {@link #open}, {@link #isAlive} and {@link
 * #close} on its own threads, several at once, and interrupts a call that outlasts {@code open-timeout}.
 *
 * @param <C> the connection type
 */
@FunctionalInterface
public interface ConnectionFactory<C> {

    /** Opens a connection that is ready for use. */
    C open() throws Exception;

    /** Whether a connection that has been idle still works. Throwing means that it does not. */
    default boolean isAlive(C connection) throws Exception {
        return true;
    }

    /** Closes a connection, exactly once. By default, closes it if it is {@link AutoCloseable}. */
    default void close(C connection) throws Exception {
        if (connection instanceof AutoCloseable closeable) {
            closeable.close();
        }
    }

    /**
     * Whether {@link ConnectionPool#execute} must discard a connection after its callback failed. The default, always,
     * is the safe one: after a timeout the unread reply would go to the next borrower.
     */
    default boolean isBroken(C connection, Throwable failure) {
        return true;
    }

    /** Names the server in messages and meter tags, such as {@code host:port}. Credentials in it are masked. */
    default String server() {
        return "";
    }
}
