package dev.connpool.core;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What stands behind a {@link ClosingProxy}, and behind each guarded object that came from it. */
final class ProxyHandler implements InvocationHandler {
    private static final int CLOSED = Integer.MIN_VALUE;

    /** What an interface offers: its {@code void close()}, and the types that its methods return. */
    private record Shape(Optional<Method> close, Set<Class<?>> leadsTo) {}

    private static final ClassValue<Shape> SHAPES = new ClassValue<>() {
        @Override
        protected Shape computeValue(Class<?> type) {
            Method[] methods = type.isInterface() && !type.isSealed() ? type.getMethods() : new Method[0];
            return new Shape(
                    Arrays.stream(methods).filter(ProxyHandler::isClose).findAny(),
                    Arrays.stream(methods).map(Method::getReturnType).collect(Collectors.toSet()));
        }
    };

    /** What all the proxies of one lease share. */
    private static final class Borrow {
        final Class<?> type;
        final Lease<?> lease;

        /** The number of calls in progress, with the sign bit set once closed. */
        final AtomicInteger state = new AtomicInteger();

        /** The JDBC statements that are not closed yet. Each closes its own result sets. */
        final Map<ProxyHandler, Method> unclosed = new ConcurrentHashMap<>();

        volatile boolean broken;

        Borrow(Class<?> type, Lease<?> lease) {
            this.type = type;
            this.lease = lease;
        }
    }

    private final Borrow borrow;
    private final Object target;
    private final @Nullable ProxyHandler parent;
    private final Object self;

    private ProxyHandler(Borrow borrow, Class<?> type, Object target, @Nullable ProxyHandler parent) {
        this.borrow = borrow;
        this.target = target;
        this.parent = parent;
        this.self = Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, this);
    }

    static Object forConnection(Class<?> type, Lease<?> lease) {
        return new ProxyHandler(new Borrow(type, lease), type, lease.get(), null).self;
    }

    static boolean isCloseable(Class<?> type) {
        return SHAPES.get(type).close.isPresent();
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Throwable {
        Object[] given = arguments == null ? new Object[0] : arguments;
        if (method.getDeclaringClass() == Object.class) {
            return switch (method.getName()) {
                case "equals" -> proxy == given[0];
                case "hashCode" -> System.identityHashCode(proxy);
                default ->
                    (borrow.state.get() < 0 ? "closed " : "pooled ")
                            + proxy.getClass().getInterfaces()[0].getName();
            };
        }
        if (parent == null && isClose(method)) {
            endLease();
            return null;
        }
        try {
            return borrow.state.getAndIncrement() < 0 ? afterClose(method) : forward(method, given);
        } finally {
            borrow.state.decrementAndGet();
        }
    }

    private void endLease() {
        int before = borrow.state.getAndUpdate(calls -> calls | CLOSED);
        if (before == 0 && !borrow.broken && closeLeftovers()) {
            borrow.lease.close();
        } else if (before >= 0) {
            borrow.lease.discard();
        }
    }

    /** False if one would not close, so that the connection's state is unknown. */
    private boolean closeLeftovers() {
        try {
            for (Map.Entry<ProxyHandler, Method> leftover : borrow.unclosed.entrySet()) {
                leftover.getKey().forward(leftover.getValue(), new Object[0]);
            }
            return true;
        } catch (Throwable failure) {
            return false;
        }
    }

    private static @Nullable Object afterClose(Method method) {
        if (isClose(method)) {
            return null;
        }
        if (method.getReturnType() == boolean.class && (is("isClosed", method) || is("isOpen", method))) {
            return is("isClosed", method);
        }
        throw new IllegalStateException(
                method.getName() + "() was called after the connection was closed and went back to its pool");
    }

    private @Nullable Object forward(Method method, Object[] arguments) throws Throwable {
        boolean closing = isClose(method);
        try {
            borrow.lease.get();
        } catch (IllegalStateException endedElsewhere) {
            if (closing) {
                return null;
            }
            throw endedElsewhere;
        }
        if (closing) {
            borrow.unclosed.remove(this);
        }
        if (!Modifier.isPublic(method.getDeclaringClass().getModifiers())) {
            method.setAccessible(true);
        }
        for (int i = 0; i < arguments.length; i++) {
            // A driver may cast what it handed out back to its own class.
            if (arguments[i] instanceof Proxy
                    && Proxy.getInvocationHandler(arguments[i]) instanceof ProxyHandler handler
                    && handler.borrow == borrow) {
                arguments[i] = handler.target;
            }
        }
        try {
            Object result = method.invoke(target, arguments);
            return result == null ? null : guard(result, method.getReturnType(), arguments);
        } catch (InvocationTargetException e) {
            Throwable failure = e.getTargetException();
            if (borrow.lease.isBrokenBy(failure)) {
                borrow.broken = true;
            }
            throw failure;
        }
    }

    /** Keeps the bare connection, and whatever works on it, from getting out. */
    @SuppressWarnings("ReferenceEquality")
    private Object guard(Object result, Class<?> declared, Object[] arguments) {
        // As in JDBC's unwrap(Class), which gives the bare object only for a type that the proxy lacks.
        Class<?> wanted = declared == Object.class && arguments.length == 1 && arguments[0] instanceof Class<?> asked
                ? asked
                : declared;
        if (!wanted.isInterface()) {
            return result;
        }
        for (ProxyHandler known = this; known != null; known = known.parent) {
            if (result == known.target && wanted.isInstance(known.self)) {
                return known.self;
            }
        }
        Shape shape = SHAPES.get(declared);
        if (shape.close.isEmpty() && !shape.leadsTo.contains(borrow.type)) {
            return result;
        }
        ProxyHandler child = new ProxyHandler(borrow, declared, result, this);
        // JDBC promises that these close with their connection. Another API may hand out what it only shares.
        if (parent == null && result != target && declared.getPackageName().equals("java.sql")) {
            shape.close.ifPresent(close -> borrow.unclosed.put(child, close));
        }
        return child.self;
    }

    private static boolean isClose(Method method) {
        return method.getReturnType() == void.class && is("close", method);
    }

    private static boolean is(String name, Method method) {
        return method.getParameterCount() == 0 && method.getName().equals(name);
    }
}
