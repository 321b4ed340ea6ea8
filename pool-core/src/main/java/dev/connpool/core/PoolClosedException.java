package dev.connpool.core;

/** The pool is closed or draining. */
public final class PoolClosedException extends PoolException {

    /** Creates the exception. */
    public PoolClosedException(String message) {
        super(message, null);
    }
}
