package dev.connpool.core.internal;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.internal.util.Causes;
import dev.connpool.core.internal.util.Methods;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.FileSystemException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** The default methods of {@link ConnectionFactory} that need more than a line. */
public final class FactoryDefaults {
    private static final List<String> CLOSING_METHODS =
            List.of("close", "disconnect", "shutdown", "destroy", "dispose");

    private FactoryDefaults() {}

    /** See {@link ConnectionFactory#close}. */
    public static void close(Object connection) throws Exception {
        if (connection instanceof AutoCloseable closeable) {
            closeable.close();
            return;
        }
        Optional<Method> method = CLOSING_METHODS.stream()
                .flatMap(name -> callableMethods(connection.getClass(), name))
                .findFirst();
        try {
            if (method.isPresent()) {
                method.get().invoke(connection);
            }
        } catch (InvocationTargetException e) {
            throw e.getCause() instanceof Exception cause ? cause : e;
        }
    }

    /** A class that its module hides can still be called through a supertype that is visible. */
    private static Stream<Method> callableMethods(Class<?> type, String name) {
        Stream<Method> own = Stream.of(type.getMethods())
                .filter(it -> it.getName().equals(name) && it.getParameterCount() == 0 && it.trySetAccessible());
        Stream<Method> inherited = Stream.concat(
                        Stream.<Class<?>>of(type.getSuperclass()), Stream.of(type.getInterfaces()))
                .filter(Objects::nonNull)
                .flatMap(supertype -> callableMethods(supertype, name));
        return Stream.concat(own, inherited);
    }

    /** See {@link ConnectionFactory#isStale}. */
    public static boolean isStale(ConnectionFactory<?> factory, Throwable failure) {
        return Methods.isOverridden(factory, ConnectionFactory.class, "isBroken", Object.class, Throwable.class)
                || isNetworkFailure(failure);
    }

    static boolean isNetworkFailure(Throwable failure) {
        return Causes.anyMatch(
                failure,
                cause -> cause instanceof IOException
                        && !(cause instanceof FileNotFoundException || cause instanceof FileSystemException));
    }

    /** Whether validating a connection says anything about it. */
    static boolean hasIsAlive(ConnectionFactory<?> factory) {
        return factory instanceof BuiltFactory<?> built
                ? built.hasIsAlive()
                : Methods.isOverridden(factory, ConnectionFactory.class, "isAlive", Object.class);
    }
}
