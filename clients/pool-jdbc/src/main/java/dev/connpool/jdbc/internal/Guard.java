package dev.connpool.jdbc.internal;

import java.sql.SQLException;
import java.sql.Wrapper;
import org.jspecify.annotations.Nullable;

/**
 * What a borrower holds in place of a driver's object. It refuses calls once the connection has been returned, and
 * reports failures, so that a broken connection is not lent again.
 *
 * @param <D> the JDBC interface
 */
abstract class Guard<D extends Wrapper> implements Wrapper {
    final D delegate;

    Guard(D delegate) {
        this.delegate = delegate;
    }

    /** Throws if the connection has been returned. */
    abstract void beforeCall() throws SQLException;

    /** Hears each failure of the driver, which then goes on to the caller. */
    abstract void failed(Throwable failure);

    /** The borrower is about to get an object whose calls the guards do not see. */
    abstract void beforeUnwrap(Class<?> type) throws SQLException;

    @Override
    public final <T> T unwrap(Class<T> type) throws SQLException {
        if (isA(type)) {
            return type.cast(this);
        }
        beforeUnwrap(type);
        return type.isInstance(delegate) ? type.cast(delegate) : delegate.unwrap(type);
    }

    @Override
    public final boolean isWrapperFor(Class<?> type) throws SQLException {
        if (isA(type)) {
            return true;
        }
        beforeCall();
        return type.isInstance(delegate) || delegate.isWrapperFor(type);
    }

    private boolean isA(@Nullable Class<?> type) {
        if (type == null) {
            throw new IllegalArgumentException("type must not be null");
        }
        return type.isInstance(this);
    }
}
