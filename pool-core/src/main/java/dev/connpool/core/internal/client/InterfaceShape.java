package dev.connpool.core.internal.client;

import dev.connpool.core.internal.util.FactoryDefaults;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * What a proxy can tell about an interface from its methods.
 *
 * @param type the interface
 * @param proxyConstructor that of its proxy class, which is faster to call than to look up for each proxy
 * @param close its {@code void close()}
 * @param state its {@code boolean isClosed()} or {@code isOpen()}
 * @param leadsTo the types that its methods return
 */
record InterfaceShape(
        Class<?> type,
        Optional<Constructor<?>> proxyConstructor,
        Optional<Method> close,
        Optional<Method> state,
        Set<Class<?>> leadsTo) {
    private static final Set<List<Class<?>>> TIMEOUTS =
            Set.of(List.of(), List.of(Duration.class), List.of(long.class, TimeUnit.class));

    private static final ClassValue<InterfaceShape> SHAPES = new ClassValue<>() {
        @Override
        protected InterfaceShape computeValue(Class<?> type) {
            boolean canProxy = type.isInterface() && !type.isSealed();
            Method[] methods = canProxy ? type.getMethods() : new Method[0];
            return new InterfaceShape(
                    type,
                    canProxy ? proxyConstructorOf(type) : Optional.empty(),
                    Arrays.stream(methods).filter(InterfaceShape::isClose).findAny(),
                    Arrays.stream(methods)
                            .filter(method -> isState(method) && method.trySetAccessible())
                            .findAny(),
                    Arrays.stream(methods).map(Method::getReturnType).collect(Collectors.toSet()));
        }
    };

    /** What a method of a connection means for its lease. */
    enum Ending {
        NONE,
        /** It is {@code close()}, perhaps with a timeout. The connection does not see it. */
        RETURNS,
        /** It closes the connection. */
        CLOSES,
        /** In some libraries it closes the connection, and in others it ends a transaction or a login. */
        MAY_CLOSE
    }

    static InterfaceShape of(Class<?> type) {
        return SHAPES.get(type);
    }

    private static Optional<Constructor<?>> proxyConstructorOf(Class<?> type) {
        return Arrays.stream(lookUpProxy(type, (proxy, method, arguments) -> null)
                        .getClass()
                        .getConstructors())
                .filter(Constructor::trySetAccessible)
                .findAny();
    }

    private static Object lookUpProxy(Class<?> type, InvocationHandler handler) {
        return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler);
    }

    Object newProxy(InvocationHandler handler) {
        try {
            return proxyConstructor.isPresent()
                    ? proxyConstructor.get().newInstance(handler)
                    : lookUpProxy(type, handler);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Cannot make a proxy of " + type.getName(), e);
        }
    }

    /** For the interface of a connection. */
    Ending endingOf(Method method) {
        return switch (method.getName()) {
            case "close", "closeAsync" -> {
                if (isClose(method) || (isVoidClose(method) && takesOnlyATimeout(method))) {
                    yield Ending.RETURNS;
                }
                yield takesWhatItHandsOut(method) ? Ending.NONE : Ending.CLOSES;
            }
            case "closeNow", "shutdownNow", "shutdownAsync" -> closesIfPlain(method);
            case "abort" ->
                List.of(method.getParameterTypes()).contains(Executor.class) ? Ending.CLOSES : Ending.MAY_CLOSE;
            case "quit", "logout", "terminate" -> Ending.MAY_CLOSE;
            default -> FactoryDefaults.CLOSING_METHODS.contains(method.getName()) ? closesIfPlain(method) : Ending.NONE;
        };
    }

    private static Ending closesIfPlain(Method method) {
        return takesOnlyATimeout(method) ? Ending.CLOSES : Ending.MAY_CLOSE;
    }

    static boolean isClose(Method method) {
        return method.getParameterCount() == 0 && isVoidClose(method);
    }

    static boolean isState(Method method) {
        return method.getReturnType() == boolean.class
                && method.getParameterCount() == 0
                && (method.getName().equals("isClosed") || method.getName().equals("isOpen"));
    }

    /** Whether the connection says that it is closed. If asking fails, it is of no more use either. */
    boolean reportsClosed(Object connection) {
        try {
            return state.isPresent()
                    && (boolean) state.get().invoke(connection)
                            == state.get().getName().equals("isClosed");
        } catch (ReflectiveOperationException e) {
            return true;
        }
    }

    private static boolean isVoidClose(Method method) {
        return method.getReturnType() == void.class && method.getName().equals("close");
    }

    private static boolean takesOnlyATimeout(Method method) {
        return TIMEOUTS.contains(List.of(method.getParameterTypes()));
    }

    /** As in an SFTP client's {@code close(Handle)}, which closes a file and not the client. */
    private boolean takesWhatItHandsOut(Method method) {
        return Arrays.stream(method.getParameterTypes())
                .filter(type -> !type.isEnum() && !type.getPackageName().startsWith("java."))
                .anyMatch(type -> leadsTo.stream().anyMatch(type::isAssignableFrom));
    }
}
