package dev.connpool.jdbc.internal;

import dev.connpool.jdbc.SessionReset;
import dev.connpool.jdbc.internal.SessionSql.Effect;
import dev.connpool.jdbc.internal.SqlLexer.Syntax;
import java.sql.Array;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A driver's connection, and how it is made ready for the next borrower. One borrower has it at a time and the pool orders
 * the hand-overs, so the fields need no lock.
 */
public final class PhysicalConnection {
    private static final int UNSUPPORTED = -1;

    final JdbcConnectionFactory factory;
    final long openedAt = System.nanoTime();

    /** Most drivers inherit the empty {@code beginRequest} and {@code endRequest}, and need not be told. */
    final boolean hasRequestBoundaries;

    Connection connection;
    Dialect dialect;
    SessionSettings settings;
    final SessionSql sessionSql;

    /** From a borrower's first call until the reset is done. Null while the connection is as it is lent. */
    @Nullable
    BorrowGuard borrower;

    /** The borrower has finished, and the reset has not begun. At other times a call may be running, or have broken it. */
    boolean isReturned;

    private final Set<String> loadedArrayTypes = new HashSet<>();
    private final Lock closing = new ReentrantLock();
    private boolean closed;
    private int networkTimeout;

    PhysicalConnection(JdbcConnectionFactory factory, Connection opened) throws SQLException {
        this.factory = factory;
        this.hasRequestBoundaries = overrides(opened, "beginRequest") || overrides(opened, "endRequest");
        connection = opened;
        try {
            networkTimeout = opened.getNetworkTimeout();
            limitWaiting();
        } catch (SQLException | UnsupportedOperationException | AbstractMethodError unsupported) {
            networkTimeout = UNSUPPORTED;
        }
        factory.initialState.prepareSession(opened);
        dialect = Dialect.of(opened);
        factory.initialState.setModes(opened);
        settings = new SessionSettings(dialect);
        sessionSql = new SessionSql(dialect);
        endOwnTransaction();
        stopLimitingWaiting();
    }

    private static boolean overrides(Connection connection, String method) {
        try {
            return connection.getClass().getMethod(method).getDeclaringClass() != Connection.class;
        } catch (NoSuchMethodException hiddenInNativeImage) {
            return true;
        }
    }

    /** JDBC's timeouts are in seconds, and zero means none. */
    public static int wholeSeconds(Duration time) {
        return (int) Math.min(Integer.MAX_VALUE / 1000, time.getSeconds() + (time.getNano() > 0 ? 1L : 0L));
    }

    /** The pool's own calls get a network timeout, since neither an interrupt nor {@code abort} ends every driver's read. */
    private void limitWaiting() throws SQLException {
        if (networkTimeout != UNSUPPORTED) {
            int limit = factory.timeoutSeconds * 1000;
            connection.setNetworkTimeout(Runnable::run, networkTimeout == 0 ? limit : Math.min(limit, networkTimeout));
        }
    }

    private void stopLimitingWaiting() throws SQLException {
        if (networkTimeout != UNSUPPORTED) {
            connection.setNetworkTimeout(Runnable::run, networkTimeout);
        }
    }

    void validateWith(String query) throws SQLException {
        limitWaiting();
        if (settings.defers) {
            settings.sendDeferred();
        }
        try (Statement statement = connection.createStatement()) {
            statement.setQueryTimeout(factory.timeoutSeconds);
            noteQueryTimeout();
            statement.execute(query);
        }
        endOwnTransaction();
        settings.restoreChanged();
        stopLimitingWaiting();
    }

    /** The pool's own queries must not leave a borrower inside a transaction, with an old snapshot. */
    private void endOwnTransaction() throws SQLException {
        if (!connection.getAutoCommit()) {
            connection.rollback();
        }
    }

    /** H2 keeps a statement's query timeout for the whole session. */
    void noteQueryTimeout() {
        if (dialect.syntax == Syntax.H2) {
            settings.changed.add(Setting.QUERY_TIMEOUT);
        }
    }

    /** Whether large objects and arrays use the session. Other drivers' are in memory, or are cast by applications. */
    boolean hasSessionValues() {
        return dialect.syntax == Syntax.POSTGRESQL;
    }

    /** The driver looks an array's type up at the first read, and keeps it. That must not wait until after the return. */
    void loadType(Array array) {
        try {
            if (loadedArrayTypes.add(array.getBaseTypeName())) {
                array.getBaseType();
                array.getArray();
            }
        } catch (SQLException | RuntimeException unreadable) {
            // The borrower may want only its text, and otherwise meets this failure itself.
        }
    }

    /** A mere call of a procedure is worth a reset, but not a connection: some applications do nothing else. */
    private boolean needsNewSession() {
        return switch (factory.resetSession) {
            case ON_CHANGE ->
                sessionSql.has(Effect.SESSION) || (sessionSql.has(Effect.PROCEDURE) && dialect.canReset());
            case ALWAYS -> sessionSql.sawSql() || sessionSql.hasEffects();
            case NEVER -> false;
        };
    }

    /** Whether only a new connection will do. A cancellation may still be on its way, and hit the next statement. */
    boolean mustBeReplaced(BorrowGuard last) {
        return (last.cancelled || (needsNewSession() && !dialect.canReset())) && !dialect.isInMemory();
    }

    /** Undoes what the borrower did. If it throws, the pool replaces the connection. */
    void reset(BorrowGuard last) throws Exception {
        isReturned = false;
        boolean newSession = needsNewSession();
        if (newSession || last.leftAnything() || sessionSql.hasEffects() || !settings.changed.isEmpty()) {
            limitWaiting();
            last.closeLeftOpen();
            endTransaction(last);
            if (!(newSession && dialect.isNamedInMemory() && reconnect())) {
                restore(last, newSession);
            }
            stopLimitingWaiting();
        }
        settings.wantOriginals();
        sessionSql.clear();
        connection.clearWarnings();
        if (hasRequestBoundaries) {
            connection.endRequest();
        }
        borrower = null;
    }

    /** It comes before any change of mode, which would commit. */
    private void endTransaction(BorrowGuard last) throws SQLException {
        if ((last.mayHaveTransaction || last.unwrapped) && !connection.getAutoCommit()) {
            connection.rollback();
        }
        if (last.unwrapped || sessionSql.hasEffects()) {
            dialect.rollBackUnseen(
                    sessionSql.has(Effect.TRANSACTION) || (sessionSql.has(Effect.PROCEDURE) && last.hasFailed));
        }
    }

    private void restore(BorrowGuard last, boolean newSession) throws Exception {
        // A database that only this connection reaches keeps its session, less what JDBC can find and undo.
        boolean keepsSession = newSession && !dialect.canReset();
        if (last.unguarded || keepsSession) {
            settings.findChanges(EnumSet.allOf(Setting.class));
            endOwnTransaction();
        } else {
            settings.findChanges(EnumSet.of(Setting.AUTO_COMMIT));
        }
        if (sessionSql.has(Effect.TRANSACTION) && !settings.defers) {
            settings.changed.add(Setting.AUTO_COMMIT); // A driver may answer from what was last set through JDBC.
        }
        // PostgreSQL's setSchema replaces the whole search path, of which getSchema gave only one entry.
        boolean newPath = dialect.syntax == Syntax.POSTGRESQL && settings.changed.remove(Setting.SCHEMA);
        settings.restoreChanged();
        if (newPath && factory.resetSession == SessionReset.NEVER) {
            Dialect.execute(connection, PostgresDialect.RESET_SEARCH_PATH);
            if (!connection.getAutoCommit()) {
                connection.commit();
            }
            factory.initialState.prepareSession(connection);
        } else if (newPath || (newSession && !keepsSession)) {
            resetSession();
        } else if (sessionSql.has(Effect.SESSION)) {
            settings.forgetSession();
        }
    }

    private void resetSession() throws Exception {
        factory.logReset(sessionSql);
        settings.send(Setting.READ_ONLY, false); // The init SQL may write.
        if (settings.defers) { // The reset sets the original, and the driver must agree.
            settings.send(Setting.ISOLATION, settings.original(Setting.ISOLATION));
        }
        dialect.reset();
        factory.initialState.prepareSession(connection);
        settings.send(Setting.READ_ONLY, settings.original(Setting.READ_ONLY));
        settings.findChanges(EnumSet.of(Setting.AUTO_COMMIT));
    }

    /** The old connection keeps a database in memory alive until the new one is ready, or for good if none can be. */
    private boolean reconnect() throws SQLException {
        PhysicalConnection next;
        try {
            next = factory.open();
        } catch (Exception takesOneConnection) {
            return false;
        }
        factory.logReset(sessionSql);
        connection.close();
        connection = next.connection;
        dialect = next.dialect;
        settings = next.settings;
        return true;
    }

    boolean isClosed() {
        try {
            return connection.isClosed();
        } catch (SQLException e) {
            return true;
        }
    }

    /**
     * A connection that retires is not reset first, and some drivers commit when they close. Its last borrower calls this
     * too, beside the pool, so that its locks are gone when its own {@code close} returns.
     */
    void close() throws SQLException {
        BorrowGuard last = borrower;
        if (last != null && !isReturned) {
            abort();
        }
        closing.lock();
        try {
            if (!closed) {
                closed = true;
                rollBackAndClose(last);
            }
        } finally {
            closing.unlock();
        }
    }

    private void rollBackAndClose(@Nullable BorrowGuard last) throws SQLException {
        try (Connection ending = connection) {
            if (!isClosed()) {
                limitWaiting();
                if (last != null) {
                    endTransaction(last);
                }
            }
        }
    }

    /** A rollback would wait behind a call that may never end. */
    private void abort() {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException | UnsupportedOperationException | AbstractMethodError unsupported) {
            // The ordinary close follows.
        }
    }
}
