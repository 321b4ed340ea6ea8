package dev.connpool.jdbc;

import static dev.connpool.core.internal.util.Arguments.notNull;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolSettings;
import dev.connpool.jdbc.internal.Connector;
import dev.connpool.jdbc.internal.InitialState;
import dev.connpool.jdbc.internal.JdbcConnectionFactory;
import dev.connpool.jdbc.internal.SqlErrors;
import java.sql.SQLException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Collects the settings of a {@link PoolDataSource}. What is not set stays as the driver opens it. */
public final class PoolDataSourceBuilder {
    private final Map<String, String> properties = new LinkedHashMap<>();
    private String name = "jdbc";
    private PoolSettings settings = PoolSettings.builder().build();
    private @Nullable String url;
    private @Nullable String driverClassName;
    private @Nullable DataSource dataSource;
    private @Nullable String username;
    private @Nullable String password;
    private @Nullable Supplier<Credentials> credentials;
    private @Nullable Boolean autoCommit;
    private @Nullable Boolean readOnly;
    private @Nullable Integer isolation;
    private @Nullable String catalog;
    private @Nullable String schema;
    private @Nullable String initSql;
    private @Nullable String validationQuery;
    private SessionReset resetSession = SessionReset.ON_CHANGE;
    private Predicate<SQLException> hasFatalState = failure -> false;
    private Predicate<SQLException> discardIf = failure -> false;

    PoolDataSourceBuilder() {}

    /** The name in messages and meter tags. Default {@code jdbc}. */
    public PoolDataSourceBuilder name(String name) {
        this.name = notNull(name, "name");
        return this;
    }

    /** The pool's sizes and timeouts. */
    public PoolDataSourceBuilder pool(PoolSettings settings) {
        this.settings = notNull(settings, "settings");
        return this;
    }

    /** The JDBC URL. */
    public PoolDataSourceBuilder url(String url) {
        this.url = blankToNull(notNull(url, "url"));
        return this;
    }

    /** The driver's class. By default, {@link java.sql.DriverManager} finds it from the URL. */
    public PoolDataSourceBuilder driverClassName(@Nullable String driverClassName) {
        this.driverClassName = blankToNull(driverClassName);
        return this;
    }

    /** A property that the driver gets with the URL, such as {@code socketTimeout}. */
    public PoolDataSourceBuilder property(String name, String value) {
        properties.put(notNull(name, "name"), notNull(value, "the value of " + name));
        return this;
    }

    /** Opens connections from a driver's own data source, in place of a URL. It must not pool them itself. */
    public PoolDataSourceBuilder dataSource(DataSource dataSource) {
        this.dataSource = notNull(dataSource, "dataSource");
        return this;
    }

    /** The user to log in as. */
    public PoolDataSourceBuilder username(@Nullable String username) {
        this.username = username;
        return this;
    }

    /** The user's password. */
    public PoolDataSourceBuilder password(@Nullable String password) {
        this.password = password;
        return this;
    }

    /** Asked for each new connection, on the pool's threads, in place of a fixed user and password. */
    public PoolDataSourceBuilder credentials(Supplier<Credentials> credentials) {
        this.credentials = notNull(credentials, "credentials");
        return this;
    }

    /** The auto-commit mode that connections are lent in. */
    public PoolDataSourceBuilder autoCommit(boolean autoCommit) {
        this.autoCommit = autoCommit;
        return this;
    }

    /** Whether connections are lent read-only. */
    public PoolDataSourceBuilder readOnly(boolean readOnly) {
        this.readOnly = readOnly;
        return this;
    }

    /** The isolation level that connections are lent with. */
    public PoolDataSourceBuilder isolation(Isolation isolation) {
        this.isolation = notNull(isolation, "isolation").level();
        return this;
    }

    /** The catalog that connections are lent with. */
    public PoolDataSourceBuilder catalog(@Nullable String catalog) {
        this.catalog = blankToNull(catalog);
        return this;
    }

    /** The schema that connections are lent with. */
    public PoolDataSourceBuilder schema(@Nullable String schema) {
        this.schema = blankToNull(schema);
        return this;
    }

    /** A statement that is run and committed on each new connection, and again after each reset of its session. */
    public PoolDataSourceBuilder initSql(@Nullable String initSql) {
        this.initSql = blankToNull(initSql);
        return this;
    }

    /** Validates connections with this query, for a driver whose {@code isValid} does not work. */
    public PoolDataSourceBuilder validationQuery(@Nullable String validationQuery) {
        this.validationQuery = blankToNull(validationQuery);
        return this;
    }

    /** When a return resets the session. By default, if the borrower's SQL may have changed it. */
    public PoolDataSourceBuilder resetSession(SessionReset resetSession) {
        this.resetSession = notNull(resetSession, "resetSession");
        return this;
    }

    /** SQL states or vendor codes that discard their connection, beside those of a lost one. */
    public PoolDataSourceBuilder fatalSqlStates(Collection<String> statesOrCodes) {
        this.hasFatalState = SqlErrors.hasStateOrCode(notNull(statesOrCodes, "statesOrCodes"));
        return this;
    }

    /** Further failures that discard their connection, which a state or a code does not tell apart. */
    public PoolDataSourceBuilder discardIf(Predicate<SQLException> discardIf) {
        this.discardIf = notNull(discardIf, "discardIf");
        return this;
    }

    /**
     * Creates the pool, as {@link ConnectionPool#create} does.
     *
     * @throws InvalidSettingException if settings are missing or contradict each other, or no driver takes the URL
     * @throws dev.connpool.core.PoolUnavailableException if {@code required} is set and no connection can be opened
     */
    public PoolDataSource build() {
        Connector connector = connector();
        InitialState state = new InitialState(autoCommit, readOnly, isolation, catalog, schema, initSql);
        JdbcConnectionFactory factory = new JdbcConnectionFactory(
                connector, state, resetSession, validationQuery, settings.openTimeout(), hasFatalState.or(discardIf));
        return new PoolDataSource(
                ConnectionPool.create(name, factory, settings),
                connector,
                autoCommit == null || autoCommit,
                validationQuery);
    }

    private Connector connector() {
        if (credentials != null && (username != null || password != null)) {
            throw new InvalidSettingException("Set either credentials, or username and password", "credentials");
        }
        Credentials fixed = new Credentials(username, password);
        Supplier<Credentials> login = credentials != null ? credentials : () -> fixed;
        if (dataSource != null) {
            if (url != null || driverClassName != null || !properties.isEmpty()) {
                throw new InvalidSettingException(
                        "With dataSource, set the URL and the driver's properties on that data source", "url");
            }
            return Connector.of(dataSource, login);
        }
        if (url == null) {
            throw new InvalidSettingException("url must be set, such as jdbc:postgresql://db:5432/shop", "url");
        }
        return Connector.of(url, driverClassName, properties, login);
    }

    private static @Nullable String blankToNull(@Nullable String text) {
        return text == null || text.isBlank() ? null : text.strip();
    }
}
