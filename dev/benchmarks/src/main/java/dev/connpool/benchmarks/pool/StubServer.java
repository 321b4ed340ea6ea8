package dev.connpool.benchmarks.pool;

import static net.bytebuddy.matcher.ElementMatchers.isAbstract;
import static net.bytebuddy.matcher.ElementMatchers.namedOneOf;

import java.lang.reflect.Proxy;
import java.net.ConnectException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import javax.sql.DataSource;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.implementation.FixedValue;
import net.bytebuddy.implementation.StubMethod;

/** Opens JDBC connections that do nothing, since two of the peers pool nothing else. */
final class StubServer {
    // A generated class, because a reflective proxy would tax the peers that call the connection on each return.
    private static final Class<? extends Connection> STUB = new ByteBuddy()
            .subclass(Connection.class)
            .method(isAbstract())
            .intercept(StubMethod.INSTANCE)
            .method(namedOneOf("isValid", "getAutoCommit"))
            .intercept(FixedValue.value(true))
            .make()
            .load(StubServer.class.getClassLoader())
            .getLoaded();

    final AtomicLong attempts = new AtomicLong();
    volatile boolean down;

    /** While it is down, nothing listens. Otherwise it accepts the connection and then turns it away. */
    volatile boolean portClosed;

    volatile long openNanos;

    Connection open() throws SQLException {
        attempts.incrementAndGet();
        if (down) {
            throw new SQLException("refused", portClosed ? new ConnectException("Connection refused") : null);
        }
        try {
            TimeUnit.NANOSECONDS.sleep(openNanos);
            return STUB.getConstructor().newInstance();
        } catch (ReflectiveOperationException | InterruptedException e) {
            throw new SQLException(e);
        }
    }

    DataSource asDataSource() {
        return (DataSource) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {DataSource.class},
                (proxy, method, arguments) -> switch (method.getName()) {
                    case "getConnection" -> open();
                    case "getLoginTimeout", "hashCode" -> 0;
                    case "toString" -> "stub";
                    default -> null;
                });
    }
}
