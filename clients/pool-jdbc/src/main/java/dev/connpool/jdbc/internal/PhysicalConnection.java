package dev.connpool.jdbc.internal;

import java.sql.Array;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A driver's connection, the state that it opened in, and what its borrower has changed since. One borrower has it at a
 * time and the pool orders the hand-overs, so the fields need no lock.
 */
public final class PhysicalConnection {
    private enum Phase {
        /** As it opened: idle, or lent but not used yet. */
        CLEAN,
        /** A borrower or the reset may be in the middle of a call, or has left it broken. */
        BUSY,
        /** The borrower has finished, and the reset has not begun. */
        RETURNED
    }

    final Connection connection;

    /** Most drivers inherit the empty {@code beginRequest} and {@code endRequest}, and need not be told. */
    final boolean hasRequestBoundaries;

    final SessionSql sessionSql;

    private final Dialect dialect;
    private final boolean autoCommit;

    /** Lacks the settings that the driver cannot read. */
    private final Map<Setting, @Nullable Object> originals = new EnumMap<>(Setting.class);

    private final Set<Setting> changed = EnumSet.noneOf(Setting.class);
    private final Set<String> loadedArrayTypes = new HashSet<>();
    private Phase phase = Phase.CLEAN;
    private boolean mayHaveTransaction;
    private boolean mayHaveUnseenChanges;
    private List<AutoCloseable> leftOpen = List.of();

    PhysicalConnection(Connection connection) throws SQLException {
        this.connection = connection;
        this.dialect = Dialect.of(connection);
        this.sessionSql = new SessionSql(dialect);
        this.hasRequestBoundaries = overrides(connection, "beginRequest") || overrides(connection, "endRequest");
        this.autoCommit = connection.getAutoCommit();
        for (Setting setting : Setting.values()) {
            try {
                originals.put(setting, setting.read(connection, dialect));
            } catch (SQLException | UnsupportedOperationException | AbstractMethodError unreadable) {
                if (unreadable instanceof SQLException failure && SqlErrors.isFatal(failure)) {
                    throw failure;
                }
            }
        }
        endOwnTransaction();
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

    void run(String query, Duration timeout) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setQueryTimeout(wholeSeconds(timeout));
            statement.execute(query);
        }
        if (hasSessionQueryTimeout()) {
            restore(Setting.QUERY_TIMEOUT);
        }
        endOwnTransaction();
    }

    /** The pool's own queries must not leave a borrower inside a transaction, with an old snapshot. */
    private void endOwnTransaction() throws SQLException {
        if (!autoCommit) {
            connection.rollback();
        }
    }

    boolean hasSessionQueryTimeout() {
        return dialect == Dialect.H2;
    }

    /** Whether large objects and arrays use the session. Other drivers' are in memory, or are cast by applications. */
    boolean hasSessionValues() {
        return dialect == Dialect.POSTGRESQL;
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

    /** The borrower has the driver's own connection, whose setters the guards do not see. */
    void markUnguarded() {
        mayHaveUnseenChanges = true;
    }

    void markBusy() {
        phase = Phase.BUSY;
    }

    /** Has the setting restored at the return. False if it was going to be already. */
    boolean markChanged(Setting setting) {
        return changed.add(setting);
    }

    void markUnchanged(Setting setting) {
        changed.remove(setting);
    }

    /** Never for null, which drivers may take to mean "leave it as it is". */
    boolean isOriginal(Setting setting, @Nullable Object value) {
        return value != null && value.equals(originals.get(setting));
    }

    void markReturned(boolean mayHaveTransaction, List<AutoCloseable> leftOpen) {
        this.mayHaveTransaction = mayHaveTransaction;
        if (!leftOpen.isEmpty()) {
            this.leftOpen = leftOpen;
        }
        phase = Phase.RETURNED;
    }

    boolean needsReset() {
        return phase != Phase.CLEAN;
    }

    /** Undoes what the borrower did. If it throws, the pool replaces the connection. */
    void reset() throws Exception {
        phase = Phase.BUSY;
        if (changed.remove(Setting.NETWORK_TIMEOUT)) {
            restore(Setting.NETWORK_TIMEOUT); // First, so that the rest does not run under the borrower's timeout.
        }
        if (!leftOpen.isEmpty()) {
            for (AutoCloseable resource : leftOpen) {
                resource.close();
            }
            leftOpen = List.of();
        }
        restoreAutoCommit();
        if (!sessionSql.changed().isEmpty()) {
            takeChangesBySql();
        }
        if (mayHaveUnseenChanges) {
            findChanges();
        }
        if (!changed.isEmpty()) {
            for (Setting setting : changed) {
                restore(setting);
            }
            changed.clear();
            if (!autoCommit) {
                connection.commit(); // Some settings are transactional, and a later rollback would undo this.
            }
        }
        connection.clearWarnings();
        if (hasRequestBoundaries) {
            connection.endRequest();
        }
        phase = Phase.CLEAN;
    }

    /** Rolls back first, because a change of mode commits. */
    private void restoreAutoCommit() throws SQLException {
        boolean present = connection.getAutoCommit();
        boolean begunBySql = sessionSql.takeBegun();
        if (mayHaveTransaction && !present) {
            connection.rollback();
        } else {
            dialect.rollBackUnseen(connection, present, begunBySql);
        }
        if (present != autoCommit || begunBySql) {
            connection.setAutoCommit(autoCommit);
        }
    }

    /** These are restored without asking, since a driver may answer from what was last set through JDBC. */
    private void takeChangesBySql() {
        changed.addAll(sessionSql.changed());
        sessionSql.changed().clear();
    }

    private void findChanges() throws SQLException {
        for (Map.Entry<Setting, @Nullable Object> original : originals.entrySet()) {
            if (original.getKey() != Setting.ROLE
                    && !Objects.equals(original.getValue(), original.getKey().read(connection, dialect))) {
                changed.add(original.getKey());
            }
        }
        endOwnTransaction();
        mayHaveUnseenChanges = false;
    }

    private void restore(Setting setting) throws SQLException {
        if (!originals.containsKey(setting) || !setting.restore(connection, dialect, originals.get(setting))) {
            throw new SQLException("A borrower changed " + setting + ", which the driver cannot change back");
        }
    }

    boolean isClosed() {
        try {
            return connection.isClosed();
        } catch (SQLException e) {
            return true;
        }
    }

    /** A connection that retires is not reset first, and some drivers commit when they close. */
    void close() throws SQLException {
        try (connection) {
            if (phase == Phase.BUSY) {
                abort();
            }
            if (phase != Phase.CLEAN && !isClosed() && !connection.getAutoCommit()) {
                connection.rollback();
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
