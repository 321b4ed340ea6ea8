package dev.connpool.jdbc;

import dev.connpool.core.BalancedPool;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolSettings;
import dev.connpool.jdbc.internal.Connector;
import dev.connpool.jdbc.internal.InitialState;
import dev.connpool.jdbc.internal.JdbcConnectionFactory;
import dev.connpool.jdbc.internal.PhysicalConnection;
import dev.connpool.jdbc.internal.SqlErrors;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Collects the settings of a {@link PoolDataSource}. What is not set on a connection stays as the driver opens it. */
public final class PoolDataSourceBuilder {
    String name = "jdbc";
    PoolSettings settings = withDefaults(PoolSettings.builder().build());
    List<String> urls = List.of();

    @Nullable
    String driverClassName;

    @Nullable
    DataSource dataSource;

    boolean lazy;
    boolean autoCommit = true;

    @Nullable
    Boolean readOnly;

    @Nullable
    String validationQuery;

    private final Map<String, String> properties = new LinkedHashMap<>();
    private List<String> replicas = List.of();
    private @Nullable String username;
    private @Nullable String password;
    private @Nullable Supplier<Credentials> credentials;
    private @Nullable Integer isolation;
    private @Nullable String catalog;
    private @Nullable String schema;
    private List<String> initSql = List.of();
    private SessionReset resetSession = SessionReset.ON_CHANGE;
    private Predicate<SQLException> hasFatalState = failure -> false;
    private Predicate<SQLException> discardIf = failure -> false;

    PoolDataSourceBuilder() {}

    private PoolDataSourceBuilder copy() {
        PoolDataSourceBuilder copy = new PoolDataSourceBuilder();
        copy.name = name;
        copy.settings = settings;
        copy.urls = urls;
        copy.replicas = replicas;
        copy.driverClassName = driverClassName;
        copy.dataSource = dataSource;
        copy.lazy = lazy;
        copy.username = username;
        copy.password = password;
        copy.credentials = credentials;
        copy.autoCommit = autoCommit;
        copy.readOnly = readOnly;
        copy.isolation = isolation;
        copy.catalog = catalog;
        copy.schema = schema;
        copy.initSql = initSql;
        copy.validationQuery = validationQuery;
        copy.resetSession = resetSession;
        copy.hasFatalState = hasFatalState;
        copy.discardIf = discardIf;
        copy.properties.putAll(properties);
        return copy;
    }

    /** HikariCP's defaults for what is not set: 10 connections, kept open, and a wait of 30 s. */
    public static PoolSettings withDefaults(PoolSettings settings) {
        return notNull(settings, "settings").withDefaults(10, 10, Duration.ofSeconds(30));
    }

    /** The name in messages and meter tags. Default {@code jdbc}. */
    public PoolDataSourceBuilder name(String name) {
        this.name = notNull(name, "name");
        return this;
    }

    /** The sizes and timeouts of each server's pool, {@linkplain #withDefaults with the defaults for JDBC}. */
    public PoolDataSourceBuilder pool(PoolSettings settings) {
        this.settings = withDefaults(settings);
        return this;
    }

    /** The JDBC URL. */
    public PoolDataSourceBuilder url(String url) {
        return urls(List.of(notNull(url, "url")));
    }

    /** The URLs of servers that can each do all the work. Borrows are spread by load, and avoid a slow or dead one. */
    public PoolDataSourceBuilder urls(List<String> urls) {
        this.urls = withoutBlanks(urls, "urls");
        return this;
    }

    /** The URLs of replicas, which have the same login and driver. They serve connections that are set read-only. */
    public PoolDataSourceBuilder replicas(List<String> replicas) {
        this.replicas = withoutBlanks(replicas, "replicas");
        return this;
    }

    /** Whether a connection is borrowed only at the first call that needs the server. With replicas it always is. */
    public PoolDataSourceBuilder lazy(boolean lazy) {
        this.lazy = lazy;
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

    /** The auto-commit mode that connections are lent in, whatever the URL says. Default true. */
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
        return initStatements(initSql == null ? List.of() : List.of(initSql));
    }

    /** As {@link #initSql}, for several statements. */
    public PoolDataSourceBuilder initStatements(List<String> statements) {
        this.initSql = withoutBlanks(statements, "statements");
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
        DatabasePools pools = new DatabasePools(copy());
        pools.start();
        return new PoolDataSource(pools);
    }

    Supplier<Credentials> login() {
        if (credentials != null && (username != null || password != null)) {
            throw new InvalidSettingException("Set either credentials, or username and password", "credentials");
        }
        Credentials fixed = new Credentials(username, password);
        return credentials != null ? credentials : () -> fixed;
    }

    /** Checks the settings now. The supplier starts the pool. */
    Supplier<Servers> preparePrimary(Supplier<Credentials> login) {
        if (dataSource != null && (!urls.isEmpty() || driverClassName != null || !properties.isEmpty())) {
            throw new InvalidSettingException(
                    "With dataSource, set the URL and the driver's properties on that data source", "url");
        }
        if (dataSource == null && urls.isEmpty()) {
            throw new InvalidSettingException("url must be set, such as jdbc:postgresql://db:5432/shop", "url");
        }
        List<Connector> connectors =
                dataSource != null ? List.of(Connector.of(dataSource, login)) : connectors(urls, login);
        return () -> start(connectors, readOnly, initSql, settings);
    }

    /** As {@link #preparePrimary}; null if there are none. */
    @Nullable
    Supplier<Servers> prepareReplicas(Supplier<Credentials> login) {
        try {
            List<Connector> connectors = connectors(replicas, login);
            return connectors.isEmpty()
                    ? null
                    : () -> start(connectors, true, replicaInitSql(connectors.get(0)), replicaSettings());
        } catch (InvalidSettingException e) {
            throw new InvalidSettingException(
                    e.getMessage() + ". A URL with a comma must be a list item of its own, in quotes", "replicas");
        }
    }

    /**
     * MariaDB's driver may keep {@code setReadOnly} to itself, as 3.5.8 does, and a replica takes writes unless it is set
     * up not to. A reset keeps the session read-only, and the init SQL that follows it may write.
     */
    private List<String> replicaInitSql(Connector replica) {
        if (!"org.mariadb.jdbc.Driver".equals(replica.driverClassName())) {
            return initSql;
        }
        List<String> statements = new ArrayList<>(initSql);
        if (!statements.isEmpty()) {
            statements.add(0, "SET SESSION TRANSACTION READ WRITE");
        }
        statements.add("SET SESSION TRANSACTION READ ONLY");
        return statements;
    }

    PoolSettings replicaSettings() {
        return settings.toBuilder().required(false).build();
    }

    private List<Connector> connectors(List<String> servers, Supplier<Credentials> login) {
        return servers.stream()
                .distinct()
                .map(url -> Connector.of(url, driverClassName, properties, login))
                .toList();
    }

    private Servers start(
            List<Connector> connectors, @Nullable Boolean lentReadOnly, List<String> statements, PoolSettings sizes) {
        InitialState state = new InitialState(autoCommit, lentReadOnly, isolation, catalog, schema, statements);
        Function<Integer, JdbcConnectionFactory> factories = server -> new JdbcConnectionFactory(
                connectors.get(server),
                state,
                resetSession,
                validationQuery,
                sizes.openTimeout(),
                hasFatalState.or(discardIf));
        // Servers go by their number, since a URL may hold a password.
        ConnectionPool<PhysicalConnection> pool = connectors.size() == 1
                ? ConnectionPool.create(name, factories.apply(0), sizes)
                : BalancedPool.create(
                        name, IntStream.range(0, connectors.size()).boxed().toList(), factories, sizes);
        return new Servers(pool, connectors.get(0));
    }

    static <T> T notNull(@Nullable T value, String name) {
        if (value == null) {
            throw new IllegalArgumentException(name + " must not be null");
        }
        return value;
    }

    private static List<String> withoutBlanks(List<String> texts, String name) {
        return notNull(texts, name).stream()
                .map(PoolDataSourceBuilder::blankToNull)
                .filter(Objects::nonNull)
                .toList();
    }

    private static @Nullable String blankToNull(@Nullable String text) {
        return text == null || text.isBlank() ? null : text.strip();
    }
}
