package dev.connpool.jdbc.internal;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Wrapper;
import org.jspecify.annotations.Nullable;

/**
 * The guard of something that came from a connection, and works only until that is returned.
 *
 * @param <D> the JDBC interface
 */
abstract class ChildGuard<D extends Wrapper> extends Guard<D> {
    final BorrowGuard connection;

    /** Its neighbours in the connection's list of open children, guarded by that connection's monitor. */
    @Nullable
    ChildGuard<?> older;

    @Nullable
    ChildGuard<?> newer;

    ChildGuard(D delegate, BorrowGuard connection) {
        super(delegate);
        this.connection = connection;
    }

    @Override
    final void beforeCall() throws SQLException {
        connection.beforeChildCall();
    }

    @Override
    final void failed(Throwable failure) {
        connection.failed(failure);
    }

    @Override
    final void beforeUnwrap(Class<?> type) throws SQLException {
        connection.beforeUnwrap(type);
    }

    /** A result set that no guarded statement will close, so the connection tracks it. */
    @Nullable
    ResultSet guard(@Nullable ResultSet rows) {
        return guardCursor(rows);
    }

    /** A statement that the driver made for itself. */
    @Nullable
    Statement guard(@Nullable Statement statement) {
        return statement == null ? null : connection.guard(statement);
    }

    final @Nullable Object guard(@Nullable Object value) {
        return value instanceof ResultSet cursor ? guardCursor(cursor) : value;
    }

    final <T> @Nullable T guard(@Nullable T value, Class<T> type) {
        return type == ResultSet.class ? type.cast(guard(value)) : value;
    }

    private @Nullable ResultSet guardCursor(@Nullable ResultSet rows) {
        return rows == null ? null : connection.track(new GuardedResultSet(rows, connection, null));
    }

    @Override
    public final String toString() {
        return delegate.toString();
    }
}
