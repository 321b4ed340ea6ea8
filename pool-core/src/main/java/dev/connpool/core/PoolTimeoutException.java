package dev.connpool.core;

import org.jspecify.annotations.Nullable;

/** No connection was free in time, or too many borrowers were waiting. */
public final class PoolTimeoutException extends PoolException {

    /** Creates the exception; the cause is the last open failure, if opens are failing. */
    public PoolTimeoutException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
