package dev.connpool.jdbc.internal;

import dev.connpool.jdbc.internal.SqlLexer.Syntax;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * MySQL and MariaDB, through the driver of either.
 *
 * <p>The server's reset command also wipes what the driver set, such as the character set, and neither driver sets all of
 * that again. So a new session's variables are compared with the global ones, and the reset repeats the difference.
 */
final class MySqlDialect extends Dialect {
    private static final int IN_TRANSACTION = 1;
    private static final int AUTO_COMMIT = 2;

    /** Repeated even where they equal the global value, because a driver relies on them, or learns them from a SET. */
    private static final Pattern ALWAYS_SET = Pattern.compile(
            "character_set_(client|results)|collation_connection|sql_mode|time_zone|(tx|transaction)_(isolation|read_only)");

    /** These are set apart, cannot be set, or move with each commit on the server. */
    private static final Pattern NEVER_SET = Pattern.compile("autocommit|(character_set|collation)_database"
            + "|max_allowed_packet|max_user_connections|net_buffer_length|gtid_.*|wsrep_start_position");

    /** Several hosts mean several sessions, and no query finds all that these options have set. */
    private static final Pattern NOT_REPEATABLE =
            Pattern.compile("(?is)^jdbc:\\w+:[\\w-]+://|initSql=|sessionVariables=[^&]*@");

    private final boolean isMariaDbDriver;
    private final List<String> afterReset = new ArrayList<>();
    private @Nullable Object driver;
    private boolean chainsTransactions;

    MySqlDialect(Connection connection, String url, boolean isMariaDbDriver) throws SQLException {
        super(connection, Syntax.MYSQL, url);
        this.isMariaDbDriver = isMariaDbDriver;
        this.backslashEscapes = true;
        try {
            Map<String, String> session = variables("SESSION");
            backslashEscapes = !session.getOrDefault("sql_mode", "").contains("NO_BACKSLASH_ESCAPES");
            chainsTransactions = "CHAIN".equals(session.get("completion_type"));
            driver = unwrap(isMariaDbDriver ? "org.mariadb.jdbc.Connection" : "com.mysql.cj.jdbc.JdbcConnection");
            planReset(driver, session);
        } catch (ReflectiveOperationException | SQLException unlikeMySql) {
            // Proxies and other servers speak this protocol too. Their sessions are replaced.
            if (unlikeMySql instanceof SQLException failure && SqlErrors.isFatal(failure)) {
                throw failure;
            }
        }
    }

    private void planReset(Object driver, Map<String, String> session)
            throws SQLException, ReflectiveOperationException {
        String version = session.getOrDefault("version", "");
        boolean isMariaDb = version.contains("MariaDB");
        boolean sendsReset = isMariaDbDriver
                ? isMariaDb
                        && call(driver, "getContext", "getConf", "useResetConnection")
                                .equals(true)
                : driver.getClass().getSimpleName().equals("ConnectionImpl");
        String options = isMariaDbDriver
                ? url
                : url + "&" + call(driver, "getProperties").toString().replace(", ", "&");
        String database = query("SELECT DATABASE()");
        if (!sendsReset
                || database == null
                || version.matches("(5\\.[0-6]|10\\.[0-3])\\..*")
                || NOT_REPEATABLE.matcher(options).find()
                || session.getOrDefault("init_connect", "").contains("@")) {
            return;
        }
        Map<String, String> global = variables("GLOBAL");
        global.putIfAbsent("sql_log_bin", "ON"); // Other variables that have no global value are mere status.
        StringBuilder set = new StringBuilder("SET SESSION ");
        session.forEach((name, value) -> {
            if (!NEVER_SET.matcher(name).matches()
                    && (ALWAYS_SET.matcher(name).matches() || !value.equals(global.getOrDefault(name, value)))) {
                set.append(name).append(" = ").append(literal(name, value)).append(", ");
            }
        });
        // The reset keeps the role and the database. MySQL has roles from 8.0, quotes them itself, and sets them apart.
        String role = version.startsWith("5.") ? null : query("SELECT CURRENT_ROLE()");
        if (isMariaDb) {
            set.append("ROLE ").append(role == null ? "NONE" : quoted(role)).append(", ");
        } else if (role != null) {
            afterReset.add("SET ROLE " + role);
        }
        afterReset.add("USE " + quoted(database));
        afterReset.add(0, set + "autocommit = ");
    }

    private Map<String, String> variables(String scope) throws SQLException {
        Map<String, String> values = new TreeMap<>();
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("SHOW " + scope + " VARIABLES")) {
            while (rows.next()) {
                String value = rows.getString(2);
                values.put(rows.getString(1), value == null ? "" : value);
            }
        }
        return values;
    }

    private static String literal(String name, String value) {
        if (value.isEmpty() && name.equals("character_set_results")) {
            return "NULL";
        }
        return value.matches("-?\\d+(\\.\\d+)?") ? value : "'" + value.replace("'", "''") + "'";
    }

    private static String quoted(String name) {
        return "`" + name.replace("`", "``") + "`";
    }

    /** Where each commit begins another transaction, only a change of mode ends it. */
    @Override
    boolean defersSettings() {
        return !chainsTransactions;
    }

    @Override
    boolean canReset() {
        return driver != null && !afterReset.isEmpty();
    }

    @Override
    void reset() throws SQLException, ReflectiveOperationException {
        Object own = Objects.requireNonNull(driver);
        List<String> statements = new ArrayList<>(afterReset);
        statements.set(0, afterReset.get(0) + connection.getAutoCommit());
        if (isMariaDbDriver) {
            call(own, "getContext", "resetStateFlag"); // or it would also undo the pool's own settings
            call(own, "reset");
            try (Statement batch = connection.createStatement()) { // This driver sends a batch in one round trip.
                for (String sql : statements) {
                    batch.addBatch(sql);
                }
                batch.executeBatch();
            }
        } else {
            forgetCachedStatements(own);
            own.getClass().getMethod("setSessionMaxRows", int.class).invoke(own, -1); // It remembers the limit it sent.
            call(own, "getSession", "resetSessionState");
            for (String sql : statements) {
                execute(connection, sql);
            }
        }
    }

    /** With {@code cachePrepStmts}, MySQL's driver would go on using statements that the reset has deallocated. */
    private static void forgetCachedStatements(Object driver) throws ReflectiveOperationException {
        if (field(driver, "serverSideStatementCache") instanceof Map<?, ?> cache) {
            Class<?> type = Class.forName(
                    "com.mysql.cj.jdbc.JdbcStatement", false, driver.getClass().getClassLoader());
            for (Object cached : cache.values()) {
                driver.getClass().getMethod("unregisterStatement", type).invoke(driver, cached);
            }
            cache.clear();
        }
    }

    /** An error tells the driver nothing about the transaction, so after one only a ROLLBACK is sure. */
    @Override
    void rollBackUnseen(boolean likely) throws SQLException {
        if (likely || !isIdleInTheDriversMode()) {
            execute(connection, chainsTransactions ? "ROLLBACK AND NO CHAIN" : "ROLLBACK");
            if (!isIdleInTheDriversMode()) { // MySQL's driver does not notice a SET.
                execute(connection, "SET autocommit = " + connection.getAutoCommit());
            }
        }
    }

    /** Goes by the status flags of the server's last reply. */
    private boolean isIdleInTheDriversMode() throws SQLException {
        try {
            if (driver == null) {
                return false;
            }
            int status = (int)
                    (isMariaDbDriver
                            ? call(driver, "getContext", "getServerStatus")
                            : call(driver, "getSession", "getServerSession", "getStatusFlags"));
            return (status & (IN_TRANSACTION | AUTO_COMMIT)) == (connection.getAutoCommit() ? AUTO_COMMIT : 0);
        } catch (ReflectiveOperationException cannotTell) {
            return false;
        }
    }
}
