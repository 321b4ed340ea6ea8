package dev.connpool.jdbc.internal;

import static dev.connpool.core.internal.util.Arguments.notNull;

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
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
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
    private volatile Supplier<Credentials> credentials;
    private volatile @Nullable Credentials refused;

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

    Connection connect(Credentials login) throws SQLException {
        Connection connection;
        if (dataSource != null) {
            connection = login.username() == null && login.password() == null
                    ? dataSource.getConnection()
                    : dataSource.getConnection(login.username(), login.password());
        } else {
            Properties all = new Properties();
            all.putAll(properties);
            if (login.username() != null) {
                all.put("user", login.username());
            }
            if (login.password() != null) {
                all.put("password", login.password());
            }
            connection = Objects.requireNonNull(driver).connect(url, all);
        }
        return Objects.requireNonNull(connection, "The driver returned no connection");
    }

    /** The hosts and ports in the URL. An embedded database has none. */
    String server() {
        Matcher hosts = HOSTS.matcher(url == null ? "" : Secrets.mask(url));
        return hosts.find() ? hosts.group(1) : "";
    }

    public Credentials credentials() {
        return Objects.requireNonNull(credentials.get(), "The supplier of credentials returned null");
    }

    void refused(Credentials login) {
        refused = login;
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

    /** Whether the database has refused a login, and the supplier has another by now. True once for each refusal. */
    private synchronized boolean takeChangedCredentials() {
        boolean changed = refused != null && !credentials().equals(refused);
        if (changed) {
            refused = null;
        }
        return changed;
    }

    public void setCredentials(Credentials fixed) {
        notNull(fixed, "credentials");
        credentials = () -> fixed;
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
