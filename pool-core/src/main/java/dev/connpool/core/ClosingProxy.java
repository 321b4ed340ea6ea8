package dev.connpool.core;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Dresses a lease as its connection, for code that closes the connection when it is done. */
public final class ClosingProxy {
    private static final ClassValue<Boolean> CLOSEABLE = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return type.isInterface()
                    && Arrays.stream(type.getMethods())
                            .anyMatch(method -> is("close", method) && method.getReturnType() == void.class);
        }
    };

    private ClosingProxy() {}

    /**
     * An object that behaves as the leased connection, except that {@code close()} ends the lease.
     *
     * <p>After that, {@code close()} does nothing, {@code isClosed()} and {@code isOpen()} say so, and any other call
     * throws {@link IllegalStateException}. The connection's own exceptions arrive unwrapped. It is discarded instead
     * of returned if the factory's {@code isBroken} says so of one of them, or if it is closed in the middle of a call.
     * Objects that the connection hands out, such as JDBC statements, are not wrapped.
     *
     * @param type an interface with a {@code void close()} method
     * @throws IllegalArgumentException if the type is not such an interface; the lease is then closed
     */
    public static <T> T of(Class<T> type, Lease<? extends T> lease) {
        try {
            if (!CLOSEABLE.get(type)) {
                throw new IllegalArgumentException(
                        "A closing proxy needs an interface with a void close() method, which " + type.getName()
                                + " is not");
            }
            return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, new Handler(lease)));
        } catch (RuntimeException e) {
            lease.close();
            throw e;
        }
    }

    private static boolean is(String name, Method method) {
        return method.getParameterCount() == 0 && method.getName().equals(name);
    }

    private static final class Handler implements InvocationHandler {
        private static final int CLOSED = Integer.MIN_VALUE;

        private final Lease<?> lease;

        /** The number of calls in progress, with the sign bit set once closed. */
        private final AtomicInteger state = new AtomicInteger();

        private volatile boolean broken;

        Handler(Lease<?> lease) {
            this.lease = lease;
        }

        @Override
        public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
            if (method.getDeclaringClass() == Object.class) {
                return switch (method.getName()) {
                    case "equals" -> proxy == arguments[0];
                    case "hashCode" -> System.identityHashCode(proxy);
                    default ->
                        (state.get() < 0 ? "closed " : "pooled ")
                                + proxy.getClass().getInterfaces()[0].getName();
                };
            }
            if (is("close", method)) {
                close();
                return null;
            }
            try {
                return state.getAndIncrement() < 0 ? afterClose(method) : forward(proxy, method, arguments);
            } finally {
                state.decrementAndGet();
            }
        }

        private void close() {
            int before = state.getAndUpdate(calls -> calls | CLOSED);
            if (before == 0 && !broken) {
                lease.close();
            } else if (before >= 0) {
                lease.discard();
            }
        }

        private static boolean afterClose(Method method) {
            if (method.getReturnType() == boolean.class && (is("isClosed", method) || is("isOpen", method))) {
                return is("isClosed", method);
            }
            throw new IllegalStateException(
                    method.getName() + "() was called on a connection that is closed and back in its pool");
        }

        private @Nullable Object forward(Object proxy, Method method, Object[] arguments) throws Throwable {
            Object connection = lease.get();
            if (!Modifier.isPublic(method.getDeclaringClass().getModifiers())) {
                method.setAccessible(true);
            }
            try {
                Object result = method.invoke(connection, arguments);
                // A fluent method must not let the bare connection out.
                Class<?> declared = method.getReturnType();
                return result == connection && declared.isInterface() && declared.isInstance(proxy) ? proxy : result;
            } catch (InvocationTargetException e) {
                Throwable failure = e.getTargetException();
                if (lease.isBrokenBy(failure)) {
                    broken = true;
                }
                throw failure;
            }
        }
    }
}
