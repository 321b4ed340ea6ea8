package dev.connpool.jdbc.internal;

import dev.connpool.core.ConnectionActivity;
import dev.connpool.core.ResettingConnectionFactory;
import dev.connpool.jdbc.Credentials;
import dev.connpool.jdbc.SessionReset;
import dev.connpool.jdbc.internal.SessionSql.Effect;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Opens, validates, resets and closes the pool's connections. */
public final class JdbcConnectionFactory implements ResettingConnectionFactory<PhysicalConnection> {
    private static final System.Logger LOG = System.getLogger("dev.connpool.jdbc");

    /** While the address still leads to a read-only server, each failed write must not cost a round of logins. */
    private static final long MIN_NANOS_BETWEEN_DEMOTIONS =
            Duration.ofSeconds(1).toNanos();

    final InitialState initialState;
    final SessionReset resetSession;

    /** For each of the pool's own calls. */
    final int timeoutSeconds;

    private final Connector connector;
    private final @Nullable String validationQuery;
    private final Predicate<SQLException> isFatal;
    private final AtomicBoolean hasLoggedReset = new AtomicBoolean();

    /** When the server was last found read-only. Connections that are older are replaced. */
    private volatile long demotedAt = System.nanoTime() - MIN_NANOS_BETWEEN_DEMOTIONS;

    public JdbcConnectionFactory(
            Connector connector,
            InitialState initialState,
            SessionReset resetSession,
            @Nullable String validationQuery,
            Duration timeout,
            Predicate<SQLException> alsoFatal) {
        this.connector = connector;
        this.initialState = initialState;
        this.resetSession = resetSession;
        this.validationQuery = validationQuery;
        this.timeoutSeconds = PhysicalConnection.wholeSeconds(timeout);
        this.isFatal = alsoFatal.or(SqlErrors::isFatal);
    }

    @Override
    public PhysicalConnection open() throws Exception {
        Credentials login = connector.credentials();
        try {
            return prepare(connector.connect(login, timeoutSeconds));
        } catch (SQLException | RuntimeException failure) {
            throw new LoginFailures(login.password()).mask(failure);
        }
    }

    private PhysicalConnection prepare(Connection connection) throws SQLException {
        try {
            PhysicalConnection physical = new PhysicalConnection(this, connection);
            if (validationQuery != null) {
                // A mistake in it fails here, with its cause, instead of quietly costing every idle connection.
                physical.validateWith(validationQuery);
            }
            return physical;
        } catch (Throwable failure) {
            try (connection) {
                throw failure;
            }
        }
    }

    @Override
    public boolean isPermanent(Throwable failure) {
        return failure instanceof SQLException sql && SqlErrors.isPermanent(sql);
    }

    @Override
    public boolean isAlive(PhysicalConnection physical) throws SQLException {
        if (leadsToDemotedServer(physical)) {
            return false;
        }
        if (validationQuery == null) {
            return physical.connection.isValid(timeoutSeconds);
        }
        physical.validateWith(validationQuery);
        return true;
    }

    /** The server has refused a write as read-only, though nobody asked for that. Its address may lead elsewhere by now. */
    void noteReadOnlyServer() {
        long now = System.nanoTime();
        if (!Boolean.TRUE.equals(initialState.readOnly()) && now - demotedAt >= MIN_NANOS_BETWEEN_DEMOTIONS) {
            demotedAt = now;
        }
    }

    boolean leadsToDemotedServer(PhysicalConnection physical) {
        return physical.openedAt - demotedAt < 0;
    }

    /** Any failure but an {@link SQLException} may have left the driver halfway through a reply. */
    @Override
    public boolean isBroken(PhysicalConnection physical, Throwable failure) {
        return !(failure instanceof SQLException sql) || SqlErrors.anyInChain(sql, isFatal) || physical.isClosed();
    }

    @Override
    public boolean needsReset(PhysicalConnection physical) {
        return physical.borrower != null;
    }

    @Override
    public void reset(PhysicalConnection physical) throws Exception {
        physical.reset(Objects.requireNonNull(physical.borrower));
    }

    /** An application that meant its lock or table to outlast the borrow would otherwise lose it without a word. */
    void logReset(SessionSql sql) {
        boolean lock = sql.has(Effect.LOCK);
        if ((lock || sql.has(Effect.TABLE)) && resetSession != SessionReset.NEVER && !hasLoggedReset.getAndSet(true)) {
            LOG.log(
                    Level.WARNING,
                    "A JDBC connection was closed with "
                            + (lock
                                    ? "a lock, which the pool has released"
                                    : "a temporary table, which the pool has dropped")
                            + " so that it does not reach the next borrower. Keep the connection open for as long as you"
                            + " need it, or set reset-session to never. This is logged once.",
                    new Exception("The connection was closed here"));
        }
    }

    @Override
    public ConnectionActivity activity(PhysicalConnection physical) {
        BorrowGuard borrower = physical.borrower;
        return borrower == null ? ConnectionActivity.idle() : borrower.activity();
    }

    @Override
    public void close(PhysicalConnection physical) throws SQLException {
        physical.close();
    }

    @Override
    public String server() {
        return connector.server();
    }
}
