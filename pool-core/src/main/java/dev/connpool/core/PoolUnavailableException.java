package dev.connpool.core;

import dev.connpool.core.internal.util.Text;
import org.jspecify.annotations.Nullable;

/** The server cannot be reached. */
public final class PoolUnavailableException extends PoolException {

    /** Creates the exception; the cause is the last open failure. */
    public PoolUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    /** The exception for a pool that cannot start although {@code required} is set. */
    public static PoolUnavailableException required(ConnectionPool<?> pool) {
        Throwable cause = pool.stats().lastFailure().orElse(null);
        return new PoolUnavailableException(
                pool + " cannot reach its server, and required is set"
                        + (cause == null ? "" : ": " + Text.describe(cause)),
                cause);
    }
}
