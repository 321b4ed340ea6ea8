package dev.connpool.core;

import org.jspecify.annotations.Nullable;

/** The server cannot be reached. */
public final class PoolUnavailableException extends PoolException {

    /** Creates the exception; the cause is the last open failure. */
    public PoolUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
