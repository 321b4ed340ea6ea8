package dev.connpool.jdbc.internal;

import java.sql.Array;
import java.sql.Blob;
import java.sql.CallableStatement;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The state of one borrow, which a connection shares with its statements and result sets.
 *
 * <p>The flags are plain fields, so that reading a row costs no memory barrier. As with any JDBC connection, threads that
 * share one must order their calls. Closing from another thread, {@code abort} and {@code Statement.cancel} are safe.
 */
abstract class BorrowGuard extends Guard<Connection> implements Connection {
    final PhysicalConnection physical;

    boolean returned;
    boolean used;
    boolean broken;

    /** A statement, a commit or a rollback is running. Another thread may close the connection meanwhile, to enforce a timeout. */
    volatile boolean executing;

    /** Whether there has been a call since the last commit or rollback that could have begun a transaction. */
    boolean mayHaveTransaction;

    private boolean unwrapped;

    /** The end of a linked list of open statements and cursors, guarded by this object's monitor. */
    private @Nullable ChildGuard<?> newestChild;

    BorrowGuard(PhysicalConnection physical) {
        super(physical.connection);
        this.physical = physical;
    }

    @Override
    void beforeCall() throws SQLException {
        markUsed();
        mayHaveTransaction = true;
    }

    /** As {@link #beforeCall}. A child exists only once the connection has been used. */
    void beforeChildCall() throws SQLException {
        checkNotReturned();
        mayHaveTransaction = true;
    }

    @Override
    void beforeUnwrap(Class<?> type) throws SQLException {
        beforeCall();
        unwrapped = true;
        if (Connection.class.isAssignableFrom(type)) {
            physical.markUnguarded();
        }
    }

    /** Null is the driver's to refuse. */
    final void beforeSql(@Nullable String sql) {
        if (sql != null) {
            physical.sessionSql.inspect(sql);
        }
    }

    void markUsed() throws SQLException {
        checkNotReturned();
        if (!used) {
            used = true;
            physical.markBusy();
        }
    }

    /** Under the monitor, so that a close from another thread cannot let this call reach the next borrower's work. */
    synchronized void beforeEndingTransaction() throws SQLException {
        checkNotReturned();
        executing = true;
    }

    void checkNotReturned() throws SQLException {
        if (returned) {
            throw SqlErrors.connectionClosed();
        }
    }

    /** True for exactly one caller, so that a second close cannot write to the next borrower's connection. */
    synchronized boolean markReturned() {
        if (returned) {
            return false;
        }
        returned = true;
        // In the middle of a statement, a driver does not know yet whether there is a transaction to roll back.
        broken |= executing;
        if (!broken) {
            physical.markReturned(mayHaveTransaction || unwrapped, newestChild == null ? List.of() : openChildren());
        }
        return true;
    }

    Statement guard(Statement statement) {
        return track(new GuardedStatement<>(statement, this));
    }

    PreparedStatement guard(PreparedStatement statement) {
        return track(new GuardedPreparedStatement<>(statement, this));
    }

    CallableStatement guard(CallableStatement statement) {
        return track(new GuardedCallableStatement(statement, this));
    }

    DatabaseMetaData guard(DatabaseMetaData metaData) {
        return new GuardedDatabaseMetaData(metaData, this);
    }

    @Nullable
    Blob guard(@Nullable Blob blob) {
        return blob != null && physical.hasSessionValues() ? new GuardedBlob(blob, this) : blob;
    }

    @Nullable
    Clob guard(@Nullable Clob clob) {
        return clob != null && physical.hasSessionValues() ? new GuardedClob(clob, this) : clob;
    }

    /** Applications cast an array to the driver's class, and read it after the return, so it gets no guard. */
    @Nullable
    Array guard(@Nullable Array array) {
        if (array != null && physical.hasSessionValues()) {
            physical.loadType(array);
        }
        return array;
    }

    synchronized <C extends ChildGuard<?> & AutoCloseable> C track(C child) {
        child.older = newestChild;
        if (newestChild != null) {
            newestChild.newer = child;
        }
        newestChild = child;
        return child;
    }

    /** Whether it is the caller's to close: false if it is closed already, or the reset has taken it over. */
    synchronized boolean untrack(ChildGuard<?> child) {
        if (returned || (child != newestChild && child.newer == null)) {
            return false;
        }
        if (child.newer == null) {
            newestChild = child.older;
        } else {
            child.newer.older = child.older;
        }
        if (child.older != null) {
            child.older.newer = child.newer;
        }
        child.older = null;
        child.newer = null;
        return true;
    }

    private List<AutoCloseable> openChildren() {
        List<AutoCloseable> open = new ArrayList<>();
        for (ChildGuard<?> child = newestChild; child != null; child = child.older) {
            open.add((AutoCloseable) child.delegate);
        }
        open.add(this::checkNotExecuting);
        return open;
    }

    /** Another thread may have begun to run a statement just before it was closed. None can begin after that. */
    private void checkNotExecuting() throws SQLException {
        if (executing) {
            throw new SQLException("The connection was closed while another thread ran a statement on it");
        }
    }
}
