package dev.connpool.jdbc.internal;

import dev.connpool.core.Lease;
import java.sql.Connection;
import java.sql.SQLClientInfoException;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLWarning;
import java.sql.ShardingKey;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The connection of one borrow. It notes the settings that the reset must restore, and its close ends the lease. */
public final class GuardedConnection extends ForwardingConnection {
    private interface Call {
        void run() throws SQLException;
    }

    private final Lease<PhysicalConnection> lease;

    private GuardedConnection(Lease<PhysicalConnection> lease, PhysicalConnection physical) {
        super(physical);
        this.lease = lease;
    }

    /** Takes over the lease. */
    public static Connection of(Lease<PhysicalConnection> lease) throws SQLException {
        PhysicalConnection physical;
        try {
            physical = lease.get();
        } catch (IllegalStateException revokedByClosingPool) {
            lease.close();
            throw SqlErrors.connectionClosed();
        }
        GuardedConnection guard = new GuardedConnection(lease, physical);
        if (physical.hasRequestBoundaries) {
            try {
                guard.markUsed();
                physical.connection.beginRequest();
            } catch (Throwable failure) {
                lease.discard();
                throw failure;
            }
        }
        return guard;
    }

    @Override
    void failed(Throwable failure) {
        if (!broken && lease.isBrokenBy(failure)) {
            broken = true;
        }
    }

    // Ending the borrow

    @Override
    public void close() {
        if (!used) {
            returned = true;
            lease.close(); // Only the first call counts, from whichever thread.
        } else if (markReturned()) {
            if (broken) {
                lease.discard();
            } else {
                lease.close();
            }
        }
    }

    @Override
    public void abort(Executor executor) throws SQLException {
        if (executor == null) {
            throw new SQLException("abort needs an executor");
        }
        synchronized (this) {
            if (returned) {
                return;
            }
            markUsed(); // So a close from now on sees that the borrow has ended, and leaves the lease alone.
            returned = true;
        }
        try {
            delegate.abort(executor);
        } finally {
            lease.discard();
        }
    }

    @Override
    public boolean isClosed() throws SQLException {
        if (returned) {
            return true;
        }
        markUsed();
        boolean closed = delegate.isClosed();
        broken |= closed;
        return closed;
    }

    @Override
    public boolean isValid(int seconds) throws SQLException {
        if (seconds < 0) {
            throw new SQLException("The timeout (" + seconds + ") must not be negative");
        }
        if (returned) {
            return false;
        }
        boolean valid = super.isValid(seconds);
        broken |= !valid;
        return valid;
    }

    /** The pool marks the boundaries: a borrow is a request. */
    @Override
    public void beginRequest() throws SQLException {
        checkNotReturned();
    }

    @Override
    public void endRequest() throws SQLException {
        checkNotReturned();
    }

    // Transactions

    @Override
    public void commit() throws SQLException {
        endTransaction(super::commit);
    }

    @Override
    public void rollback() throws SQLException {
        endTransaction(super::rollback);
    }

    private void endTransaction(Call end) throws SQLException {
        beforeEndingTransaction();
        try {
            end.run();
            mayHaveTransaction = false;
        } finally {
            executing = false;
        }
    }

    // Frameworks make the next four calls between the commit and the close. None begins a transaction.

    @Override
    public boolean getAutoCommit() throws SQLException {
        boolean before = mayHaveTransaction;
        boolean autoCommit = super.getAutoCommit();
        mayHaveTransaction = before;
        return autoCommit;
    }

    @Override
    public void setAutoCommit(boolean autoCommit) throws SQLException {
        boolean before = mayHaveTransaction;
        super.setAutoCommit(autoCommit);
        mayHaveTransaction = before;
    }

    @Override
    public @Nullable SQLWarning getWarnings() throws SQLException {
        boolean before = mayHaveTransaction;
        SQLWarning warnings = super.getWarnings();
        mayHaveTransaction = before;
        return warnings;
    }

    @Override
    public void clearWarnings() throws SQLException {
        boolean before = mayHaveTransaction;
        super.clearWarnings();
        mayHaveTransaction = before;
    }

    // Settings

    /** A setter that fails may have taken effect all the same, unless the driver lacks it altogether. */
    private void change(Setting setting, Call setter) throws SQLException {
        markUsed();
        boolean first = physical.markChanged(setting);
        try {
            setter.run();
        } catch (SQLFeatureNotSupportedException unsupported) {
            if (first) {
                physical.markUnchanged(setting);
            }
            throw unsupported;
        }
    }

    /** If the borrower puts the original value back, as Spring does, nothing is left to restore. */
    private void set(Setting setting, @Nullable Object value, Call setter) throws SQLException {
        change(setting, setter);
        if (physical.isOriginal(setting, value)) {
            physical.markUnchanged(setting);
        }
    }

    @Override
    public void setReadOnly(boolean readOnly) throws SQLException {
        set(Setting.READ_ONLY, readOnly, () -> super.setReadOnly(readOnly));
    }

    @Override
    public void setTransactionIsolation(int level) throws SQLException {
        set(Setting.ISOLATION, level, () -> super.setTransactionIsolation(level));
    }

    @Override
    public void setHoldability(int holdability) throws SQLException {
        set(Setting.HOLDABILITY, holdability, () -> super.setHoldability(holdability));
    }

    @Override
    public void setNetworkTimeout(Executor executor, int millis) throws SQLException {
        set(Setting.NETWORK_TIMEOUT, millis, () -> super.setNetworkTimeout(executor, millis));
    }

    @Override
    public void setCatalog(@Nullable String catalog) throws SQLException {
        set(Setting.CATALOG, catalog, () -> super.setCatalog(catalog));
    }

    /** Setting the original again is not enough here: a rollback can undo that. */
    @Override
    public void setSchema(@Nullable String schema) throws SQLException {
        change(Setting.SCHEMA, () -> super.setSchema(schema));
    }

    @Override
    public void setTypeMap(Map<String, Class<?>> map) throws SQLException {
        change(Setting.TYPE_MAP, () -> super.setTypeMap(map));
    }

    /** The driver may hand out its own map, which the borrower can then change. */
    @Override
    public Map<String, Class<?>> getTypeMap() throws SQLException {
        Map<String, Class<?>> map = super.getTypeMap();
        physical.markChanged(Setting.TYPE_MAP);
        return map;
    }

    /** As {@link #getTypeMap}. */
    @Override
    public Properties getClientInfo() throws SQLException {
        Properties info = super.getClientInfo();
        physical.markChanged(Setting.CLIENT_INFO);
        return info;
    }

    @Override
    public void setClientInfo(String name, @Nullable String value) throws SQLClientInfoException {
        changeClientInfo(() -> super.setClientInfo(name, value));
    }

    @Override
    public void setClientInfo(Properties info) throws SQLClientInfoException {
        changeClientInfo(() -> super.setClientInfo(info));
    }

    /** The two setters may throw only this subclass. */
    private void changeClientInfo(Call setter) throws SQLClientInfoException {
        try {
            beforeCall();
            change(Setting.CLIENT_INFO, setter);
        } catch (SQLClientInfoException refused) {
            throw refused;
        } catch (SQLException closed) {
            throw new SQLClientInfoException(closed.getMessage(), closed.getSQLState(), Map.of(), closed);
        }
    }

    @Override
    public void setShardingKey(ShardingKey key) throws SQLException {
        change(Setting.SHARDING_KEY, () -> super.setShardingKey(key));
    }

    @Override
    public void setShardingKey(ShardingKey key, ShardingKey superKey) throws SQLException {
        change(Setting.SHARDING_KEY, () -> super.setShardingKey(key, superKey));
    }

    @Override
    public boolean setShardingKeyIfValid(ShardingKey key, int seconds) throws SQLException {
        boolean valid = super.setShardingKeyIfValid(key, seconds);
        physical.markChanged(Setting.SHARDING_KEY);
        return valid;
    }

    @Override
    public boolean setShardingKeyIfValid(ShardingKey key, ShardingKey superKey, int seconds) throws SQLException {
        boolean valid = super.setShardingKeyIfValid(key, superKey, seconds);
        physical.markChanged(Setting.SHARDING_KEY);
        return valid;
    }

    /** Not the driver's text, which may hold the URL. */
    @Override
    public String toString() {
        return "pooled " + delegate.getClass().getName() + "@" + Integer.toHexString(System.identityHashCode(delegate));
    }
}
