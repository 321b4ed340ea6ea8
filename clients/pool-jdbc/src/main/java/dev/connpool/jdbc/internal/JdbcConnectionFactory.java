package dev.connpool.jdbc.internal;

import dev.connpool.core.ResettingConnectionFactory;
import dev.connpool.jdbc.Credentials;
import dev.connpool.jdbc.SessionReset;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Opens, validates, resets and closes the pool's connections. */
public final class JdbcConnectionFactory implements ResettingConnectionFactory<PhysicalConnection> {
    private final Connector connector;
    private final InitialState initialState;
    private final @Nullable String validationQuery;
    private final Duration validationTimeout;
    private final Predicate<SQLException> isFatal;

    public JdbcConnectionFactory(
            Connector connector,
            InitialState initialState,
            SessionReset resetSession,
            @Nullable String validationQuery,
            Duration validationTimeout,
            Predicate<SQLException> alsoFatal) {
        this.connector = connector;
        this.initialState = initialState;
        this.validationQuery = validationQuery;
        this.validationTimeout = validationTimeout;
        this.isFatal = alsoFatal.or(SqlErrors::isFatal);
    }

    @Override
    public PhysicalConnection open() throws Exception {
        Credentials login = connector.credentials();
        try {
            return prepare(connector.connect(login));
        } catch (SQLException | RuntimeException failure) {
            if (failure instanceof SQLException sql && SqlErrors.isRefusedLogin(sql)) {
                connector.refused(login);
            }
            throw new LoginFailures(login.password()).mask(failure);
        }
    }

    private PhysicalConnection prepare(Connection connection) throws SQLException {
        try {
            initialState.applyTo(connection);
            PhysicalConnection physical = new PhysicalConnection(connection);
            if (validationQuery != null) {
                // A mistake in it fails here, with its cause, instead of quietly costing every idle connection.
                physical.run(validationQuery, validationTimeout);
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
        if (validationQuery == null) {
            return physical.connection.isValid(PhysicalConnection.wholeSeconds(validationTimeout));
        }
        physical.run(validationQuery, validationTimeout);
        return true;
    }

    /** Any failure but an {@link SQLException} may have left the driver halfway through a reply. */
    @Override
    public boolean isBroken(PhysicalConnection physical, Throwable failure) {
        return !(failure instanceof SQLException sql) || SqlErrors.anyInChain(sql, isFatal) || physical.isClosed();
    }

    @Override
    public boolean needsReset(PhysicalConnection physical) {
        return physical.needsReset();
    }

    @Override
    public void reset(PhysicalConnection physical) throws Exception {
        physical.reset();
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
