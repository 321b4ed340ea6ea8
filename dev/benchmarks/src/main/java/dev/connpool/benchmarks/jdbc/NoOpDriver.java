package dev.connpool.benchmarks.jdbc;

import static net.bytebuddy.matcher.ElementMatchers.isAbstract;
import static net.bytebuddy.matcher.ElementMatchers.named;
import static net.bytebuddy.matcher.ElementMatchers.namedOneOf;

import java.lang.invoke.MethodHandles;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.dynamic.DynamicType;
import net.bytebuddy.dynamic.loading.ClassLoadingStrategy;
import net.bytebuddy.implementation.FixedValue;
import net.bytebuddy.implementation.MethodCall;
import net.bytebuddy.implementation.StubMethod;

/** A driver of compiled classes that does nothing but count to 100 in each result set. */
public abstract class NoOpDriver implements Driver {
    static final String URL = "jdbc:noop:";
    static final int ROWS = 100;

    /** Has {@link DriverManager} find the driver for {@link #URL}. */
    static void register() throws ReflectiveOperationException, SQLException {
        Class<?> rows = load(stub(Rows.class));
        Class<?> statement = load(creating(stub(PreparedStatement.class), "executeQuery", rows));
        Class<?> connection = load(creating(stub(Connection.class), "prepareStatement", statement)
                .method(namedOneOf("isValid", "getAutoCommit"))
                .intercept(FixedValue.value(true)));
        Class<?> driver = load(creating(stub(NoOpDriver.class), "connect", connection));
        DriverManager.registerDriver((Driver) driver.getConstructor().newInstance());
    }

    private static DynamicType.Builder<?> stub(Class<?> type) {
        return new ByteBuddy()
                .subclass(type)
                .name(NoOpDriver.class.getName() + "$Stub" + type.getSimpleName())
                .method(isAbstract())
                .intercept(StubMethod.INSTANCE);
    }

    private static DynamicType.Builder<?> creating(DynamicType.Builder<?> stub, String method, Class<?> result)
            throws NoSuchMethodException {
        return stub.method(named(method)).intercept(MethodCall.construct(result.getConstructor()));
    }

    /** Into this class's loader, where the pools look for a driver by its name. */
    private static Class<?> load(DynamicType.Builder<?> stub) {
        return stub.make()
                .load(NoOpDriver.class.getClassLoader(), ClassLoadingStrategy.UsingLookup.of(MethodHandles.lookup()))
                .getLoaded();
    }

    @Override
    public boolean acceptsURL(String url) {
        return url.startsWith(URL);
    }

    /** The methods that the benchmark calls. */
    public abstract static class Rows implements ResultSet {
        private int row;

        @Override
        public boolean next() {
            return ++row <= ROWS;
        }

        @Override
        public int getInt(int column) {
            return row;
        }

        @Override
        public String getString(int column) {
            return URL;
        }
    }
}
