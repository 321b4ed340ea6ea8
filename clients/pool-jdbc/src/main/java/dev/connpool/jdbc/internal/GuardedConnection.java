package dev.connpool.jdbc.internal;

import dev.connpool.core.Lease;
import dev.connpool.jdbc.internal.SessionSql.Effect;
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
    private final Lease<PhysicalConnection> lease;
    private boolean askedForReadOnly;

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
        hasFailed = true;
        if (!broken && lease.isBrokenBy(failure)) {
            broken = true;
        }
        if (!returned
                && failure instanceof SQLException sql
                && SqlErrors.isReadOnlyServer(sql, mayHaveAskedForReadOnly())) {
            physical.factory.noteReadOnlyServer();
        }
    }

    private boolean mayHaveAskedForReadOnly() {
        return askedForReadOnly
                || unguarded
                || Boolean.TRUE.equals(physical.settings.original(Setting.READ_ONLY))
                || physical.sessionSql.has(Effect.READ_ONLY);
    }

    // Ending the borrow

    @Override
    public void close() {
        if (!used) {
            returned = true;
            lease.close(); // Only the first call counts, from whichever thread.
        } else if (markReturned()) {
            endLease();
        }
    }

    private void endLease() {
        if (broken || physical.isClosed()) {
            lease.discard();
            return;
        }
        if (unwrapped && physical.dialect.isStuck()) {
            lease.replace();
            return;
        }
        physical.isReturned = true;
        if (physical.factory.leadsToDemotedServer(physical)) {
            lease.discard(); // The pool then validates the others, which fail.
        } else if (physical.mustBeReplaced(this)) {
            physical.factory.logReset(physical.sessionSql);
            lease.replace();
        } else {
            lease.close();
        }
        if (physical.borrower == this && physical.isReturned) { // It was not reset, so it is on its way out.
            try {
                physical.close();
            } catch (SQLException | RuntimeException lost) {
                // The end of its session rolls back too.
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
        boolean[] valid = {false};
        withoutDeferredSettings(() -> valid[0] = delegate.isValid(seconds));
        broken |= !valid[0];
        return valid[0];
    }

    /** For a call that begins no transaction on MySQL. Sending settings first could wait for ever, or fail in its place. */
    private void withoutDeferredSettings(Call call) throws SQLException {
        if (physical.settings.defers) {
            markUsed();
        } else {
            beforeCall();
        }
        forward(call);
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
        endTransaction("commit", delegate::commit);
    }

    @Override
    public void rollback() throws SQLException {
        endTransaction("rollback", delegate::rollback);
    }

    private void endTransaction(String name, Call end) throws SQLException {
        markUsed();
        if (mayHaveTransaction || autoCommit || !knowsSettings()) { // or else there is none to end
            beforeCall();
            beforeOwnCommand(name);
            try {
                forward(end);
                mayHaveTransaction = false;
            } finally {
                executing = false;
            }
        }
        noteNoTransaction();
    }

    // Frameworks make the next calls before a transaction, or between its commit and the close. None begins one.

    @Override
    public boolean getAutoCommit() throws SQLException {
        markUsed();
        if (knowsSettings()) {
            return autoCommit;
        }
        boolean before = mayHaveTransaction;
        boolean present = super.getAutoCommit();
        mayHaveTransaction = before;
        return present;
    }

    @Override
    public void setAutoCommit(boolean value) throws SQLException {
        deferOrSet(Setting.AUTO_COMMIT, value, () -> delegate.setAutoCommit(value));
        autoCommit = value;
        noteNoTransaction();
        noteActivity();
    }

    @Override
    public boolean isReadOnly() throws SQLException {
        markUsed();
        return knowsSettings() ? (boolean) physical.settings.wanted(Setting.READ_ONLY) : super.isReadOnly();
    }

    @Override
    public void setReadOnly(boolean readOnly) throws SQLException {
        askedForReadOnly |= readOnly;
        deferOrSet(Setting.READ_ONLY, readOnly, () -> delegate.setReadOnly(readOnly));
    }

    @Override
    public int getTransactionIsolation() throws SQLException {
        markUsed();
        return knowsSettings() ? (int) physical.settings.wanted(Setting.ISOLATION) : super.getTransactionIsolation();
    }

    @Override
    public void setTransactionIsolation(int level) throws SQLException {
        deferOrSet(Setting.ISOLATION, level, () -> delegate.setTransactionIsolation(level));
    }

    @Override
    public @Nullable SQLWarning getWarnings() throws SQLException {
        markUsed();
        try {
            return delegate.getWarnings();
        } catch (Throwable failure) {
            failed(failure);
            throw failure;
        }
    }

    @Override
    public void clearWarnings() throws SQLException {
        markUsed();
        forward(delegate::clearWarnings);
    }

    // Settings

    /** Inside a transaction a setter may commit or be refused, so it waits only where there can be none. */
    private void deferOrSet(Setting setting, Object value, Call setter) throws SQLException {
        markUsed();
        if (mayHaveTransaction || !knowsSettings() || !physical.settings.defer(setting, value)) {
            sendDeferredSettings();
            set(setting, value, () -> forward(setter));
        }
    }

    private void set(Setting setting, @Nullable Object value, Call setter) throws SQLException {
        change(setting, setter);
        physical.settings.wasSet(setting, value);
    }

    /** A setter that fails may have taken effect all the same, unless the driver lacks it altogether. */
    private void change(Setting setting, Call setter) throws SQLException {
        markUsed();
        boolean first = physical.settings.changed.add(setting);
        try {
            setter.run();
        } catch (SQLFeatureNotSupportedException unsupported) {
            if (first) {
                physical.settings.changed.remove(setting);
            }
            throw unsupported;
        }
    }

    @Override
    public void setHoldability(int holdability) throws SQLException {
        set(Setting.HOLDABILITY, holdability, () -> super.setHoldability(holdability));
    }

    @Override
    public void setNetworkTimeout(Executor executor, int millis) throws SQLException {
        changedNetworkTimeout = true;
        withoutDeferredSettings(() -> delegate.setNetworkTimeout(executor, millis));
    }

    @Override
    public int getNetworkTimeout() throws SQLException {
        int[] millis = {0};
        withoutDeferredSettings(() -> millis[0] = delegate.getNetworkTimeout());
        return millis[0];
    }

    /** MySQL's {@code USE} begins no transaction, so the settings of the one that follows can still wait. */
    @Override
    public void setCatalog(@Nullable String catalog) throws SQLException {
        set(Setting.CATALOG, catalog, () -> withoutDeferredSettings(() -> delegate.setCatalog(catalog)));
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
        physical.settings.changed.add(Setting.TYPE_MAP);
        return map;
    }

    /** As {@link #getTypeMap}. */
    @Override
    public Properties getClientInfo() throws SQLException {
        Properties info = super.getClientInfo();
        physical.settings.changed.add(Setting.CLIENT_INFO);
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
        physical.settings.changed.add(Setting.SHARDING_KEY);
        return valid;
    }

    @Override
    public boolean setShardingKeyIfValid(ShardingKey key, ShardingKey superKey, int seconds) throws SQLException {
        boolean valid = super.setShardingKeyIfValid(key, superKey, seconds);
        physical.settings.changed.add(Setting.SHARDING_KEY);
        return valid;
    }

    /** Not the driver's text, which may hold the URL. */
    @Override
    public String toString() {
        return "pooled " + delegate.getClass().getName() + "@" + Integer.toHexString(System.identityHashCode(delegate));
    }
}
