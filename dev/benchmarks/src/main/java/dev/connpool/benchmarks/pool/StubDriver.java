package dev.connpool.benchmarks.pool;

import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;

/** Lets Agroal, which takes only a class and a URL, reach a {@link StubServer}. */
public final class StubDriver implements Driver {
    private static final List<StubServer> SERVERS = new CopyOnWriteArrayList<>();
    private static final String PREFIX = "jdbc:stub:";

    static String register(StubServer server) {
        SERVERS.add(server);
        return PREFIX + SERVERS.indexOf(server);
    }

    @Override
    public Connection connect(String url, Properties info) throws SQLException {
        return SERVERS.get(Integer.parseInt(url.substring(PREFIX.length()))).open();
    }

    @Override
    public boolean acceptsURL(String url) {
        return url.startsWith(PREFIX);
    }

    @Override
    public DriverPropertyInfo[] getPropertyInfo(String url, Properties info) {
        return new DriverPropertyInfo[0];
    }

    @Override
    public int getMajorVersion() {
        return 1;
    }

    @Override
    public int getMinorVersion() {
        return 0;
    }

    @Override
    public boolean jdbcCompliant() {
        return false;
    }

    @Override
    public Logger getParentLogger() {
        return Logger.getGlobal();
    }
}
