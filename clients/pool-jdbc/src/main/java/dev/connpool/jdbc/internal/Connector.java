package dev.connpool.jdbc.internal;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.core.Secrets;
import dev.connpool.jdbc.Credentials;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Logs in to the database, through either a driver and a URL or a data source. */
public final class Connector {
    private static final String HOST = "(?:[\\w.-]+|\\[[\\p{XDigit}:.]+])(?::\\d+)?";
    private static final Pattern HOSTS = Pattern.compile("(?://|@)(" + HOST + "(?:," + HOST + ")*)");

    private final @Nullable DataSource dataSource;
    private final @Nullable Driver driver;
    private final @Nullable String url;
    private final Map<String, String> properties;
    private final AtomicReference<@Nullable Credentials> refused = new AtomicReference<>();
    private final Supplier<Credentials> credentials;

    private Connector(
            @Nullable DataSource dataSource,
            @Nullable Driver driver,
            @Nullable String url,
            Map<String, String> properties,
            Supplier<Credentials> credentials) {
        this.dataSource = dataSource;
        this.driver = driver;
        this.url = url;
        this.properties = Map.copyOf(properties);
        this.credentials = credentials;
    }

    public static Connector of(DataSource dataSource, Supplier<Credentials> credentials) {
        return new Connector(dataSource, null, null, Map.of(), credentials);
    }

    public static Connector of(
            String url,
            @Nullable String driverClassName,
            Map<String, String> properties,
            Supplier<Credentials> credentials) {
        return new Connector(null, findDriver(url, driverClassName), url, properties, credentials);
    }

    private static Driver findDriver(String url, @Nullable String className) {
        try {
            Driver driver = className == null ? DriverManager.getDriver(url) : instantiate(className);
            if (driver.acceptsURL(url)) {
                return driver;
            }
        } catch (SQLException refused) {
            // Not kept as the cause, since its message may quote a password in the URL.
        }
        String who = className == null ? "No JDBC driver on the class path accepts" : className + " does not accept";
        throw new InvalidSettingException(
                who + " the url " + Secrets.mask(url) + ": check its form, and add the database's driver", "url");
    }

    private static Driver instantiate(String className) {
        ClassLoader loader = Objects.requireNonNullElse(
                Thread.currentThread().getContextClassLoader(), Connector.class.getClassLoader());
        try {
            return Class.forName(className, true, loader)
                    .asSubclass(Driver.class)
                    .getConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException | ClassCastException e) {
            throw new InvalidSettingException(
                    "driver-class-name (" + className + ") cannot be loaded as a JDBC driver: " + e,
                    "driver-class-name");
        }
    }

    Connection connect(Credentials login, int timeoutSeconds) throws SQLException {
        try {
            Connection connection = dataSource == null
                    ? connectByUrl(login, timeoutSeconds)
                    : login.username() == null && login.password() == null
                            ? dataSource.getConnection()
                            : dataSource.getConnection(login.username(), login.password());
            refused.set(null);
            return Objects.requireNonNull(connection, "The driver returned no connection");
        } catch (SQLException failure) {
            // A supplier that answers differently each time, as with tokens, would have every borrower log in.
            if (SqlErrors.isRefusedLogin(failure) && credentials().equals(credentials())) {
                refused.set(login);
            }
            throw failure;
        }
    }

    private @Nullable Connection connectByUrl(Credentials login, int timeoutSeconds) throws SQLException {
        Map<String, String> defaults = driverDefaults(timeoutSeconds);
        String given = (url + " " + properties).toLowerCase(Locale.ROOT);
        Properties all = new Properties();
        defaults.forEach((name, value) -> {
            if (!given.contains(name.toLowerCase(Locale.ROOT) + "=")) {
                all.put(name, value);
            }
        });
        boolean limitsReads = all.containsKey("socketTimeout");
        all.putAll(properties);
        if (login.username() != null) {
            all.put("user", login.username());
        }
        if (login.password() != null) {
            all.put("password", login.password());
        }
        Connection connection = Objects.requireNonNull(driver).connect(url, all);
        if (limitsReads && connection != null) {
            connection.setNetworkTimeout(Runnable::run, 0); // That timeout was only for the login.
        }
        return connection;
    }

    /** Timeouts for the login, which an interrupt does not end, so that a silent server does not collect sockets. */
    private Map<String, String> driverDefaults(int seconds) {
        String millis = Integer.toString(seconds * 1000);
        return switch (String.valueOf(driverClassName())) {
            case "org.postgresql.Driver" -> Map.of("socketTimeout", Integer.toString(seconds));
            // Without useResetConnection, the driver's reset() leaves the session as it is.
            case "org.mariadb.jdbc.Driver" -> Map.of("connectTimeout", millis, "useResetConnection", "true");
            // With several hosts, a socket timeout could be lifted for only one of them.
            case "com.mysql.cj.jdbc.Driver", "com.mysql.jdbc.Driver" ->
                String.valueOf(url).matches("jdbc:mysql://[^,/]*(/.*)?")
                        ? Map.of("connectTimeout", millis, "socketTimeout", millis)
                        : Map.of("connectTimeout", millis);
            default -> Map.of();
        };
    }

    /** The hosts and ports in the URL. An embedded database has none. */
    String server() {
        Matcher hosts = HOSTS.matcher(url == null ? "" : Secrets.mask(url));
        return hosts.find() ? hosts.group(1) : "";
    }

    public Credentials credentials() {
        return Objects.requireNonNull(credentials.get(), "The supplier of credentials returned null");
    }

    /** Borrows from the pool that this connector serves. Credentials that have changed since a refusal are tried at once. */
    public Lease<PhysicalConnection> acquire(ConnectionPool<PhysicalConnection> pool) {
        try {
            return pool.acquire();
        } catch (PoolUnavailableException unavailable) {
            if (!takeChangedCredentials()) {
                throw unavailable;
            }
            pool.evictAll();
            return pool.acquire();
        }
    }

    /** Whether the supplier has other credentials than those that were refused. One borrower at a time asks it. */
    private boolean takeChangedCredentials() {
        Credentials login = refused.getAndSet(null);
        try {
            if (login == null || !login.equals(credentials())) {
                return login != null;
            }
        } catch (RuntimeException unavailable) {
            // The pool's next login meets this failure, and reports it.
        }
        refused.compareAndSet(null, login);
        return false;
    }

    public @Nullable DataSource dataSource() {
        return dataSource;
    }

    public @Nullable String url() {
        return url;
    }

    public @Nullable String driverClassName() {
        return driver == null ? null : driver.getClass().getName();
    }
}
