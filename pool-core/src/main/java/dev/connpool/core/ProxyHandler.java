package dev.connpool.core;

import dev.connpool.core.InterfaceShape.Ending;
import dev.connpool.core.internal.util.Methods;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** What stands behind a {@link ClosingProxy}, and behind each guarded object that came from it. */
final class ProxyHandler implements InvocationHandler {
    private static final int CLOSED = Integer.MIN_VALUE;
    private static final Object[] NO_ARGUMENTS = {};

    /** What all the proxies of one lease share. */
    private static final class Borrow {
        final Class<?> type;
        final Lease<?> lease;
        final Object connection;

        /** The number of calls in progress, with the sign bit set once closed. */
        final AtomicInteger state = new AtomicInteger();

        /** The JDBC statements that are not closed yet. Each closes its own result sets. Most borrows have none. */
        volatile @Nullable Map<ProxyHandler, Method> unclosed;

        volatile boolean broken;

        Borrow(Class<?> type, Lease<?> lease) {
            this.type = type;
            this.lease = lease;
            this.connection = lease.get();
        }

        synchronized void closeLater(ProxyHandler child, Method close) {
            Map<ProxyHandler, Method> children = unclosed != null ? unclosed : new ConcurrentHashMap<>();
            children.put(child, close);
            unclosed = children;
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
        Borrow borrow = new Borrow(type, lease);
        return new ProxyHandler(borrow, type, borrow.connection, null).self;
    }

    static boolean isCloseable(Class<?> type) {
        return InterfaceShape.of(type).close().isPresent();
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Throwable {
        Object[] given = arguments == null ? NO_ARGUMENTS : arguments;
        if (method.getDeclaringClass() == Object.class) {
            return switch (method.getName()) {
                case "equals" -> proxy == given[0];
                case "hashCode" -> System.identityHashCode(proxy);
                default ->
                    (borrow.state.get() < 0 ? "closed " : "pooled ")
                            + proxy.getClass().getInterfaces()[0].getName();
            };
        }
        Ending ending = isConnection() ? InterfaceShape.endingOf(method, borrow.type) : Ending.NONE;
        if (ending == Ending.RETURNS) {
            endLease();
            return null;
        }
        boolean open = borrow.state.getAndIncrement() >= 0;
        try {
            return open ? forward(method, given) : afterClose(method, ending);
        } finally {
            borrow.state.decrementAndGet();
            if (open && ending != Ending.NONE) {
                afterEnding(ending);
            }
        }
    }

    /** Also true of what the connection hands out, if that is the connection under another interface. */
    @SuppressWarnings("ReferenceEquality")
    private boolean isConnection() {
        return target == borrow.connection;
    }

    private void afterEnding(Ending ending) {
        InterfaceShape shape = InterfaceShape.of(borrow.type);
        boolean closed = ending == Ending.CLOSES || shape.reportsClosed(borrow.connection);
        if (closed || shape.state().isEmpty()) {
            borrow.broken = true;
        }
        if (closed) {
            endLease();
        }
    }

    private void endLease() {
        int before = borrow.state.getAndUpdate(calls -> calls | CLOSED);
        if (before == 0 && !borrow.broken && closeLeftovers() && !hasClosedItself()) {
            borrow.lease.close();
        } else if (before >= 0) {
            borrow.lease.discard();
        }
    }

    /** If the lease has ended elsewhere the connection may be another borrower's, and is not touched. */
    private boolean hasClosedItself() {
        InterfaceShape shape = InterfaceShape.of(borrow.type);
        try {
            return shape.state().isPresent() && shape.reportsClosed(borrow.lease.get());
        } catch (IllegalStateException endedElsewhere) {
            return false;
        }
    }

    /** False if one would not close, so that the connection's state is unknown. */
    private boolean closeLeftovers() {
        Map<ProxyHandler, Method> unclosed = borrow.unclosed;
        if (unclosed == null) {
            return true;
        }
        try {
            for (Map.Entry<ProxyHandler, Method> leftover : unclosed.entrySet()) {
                leftover.getKey().forward(leftover.getValue(), NO_ARGUMENTS);
            }
            return true;
        } catch (Throwable failure) {
            return false;
        }
    }

    private static @Nullable Object afterClose(Method method, Ending ending) {
        if (InterfaceShape.isClose(method) || (ending == Ending.CLOSES && method.getReturnType() == void.class)) {
            return null;
        }
        if (InterfaceShape.isState(method)) {
            return method.getName().equals("isClosed");
        }
        throw new IllegalStateException(
                method.getName() + "() was called after the connection was closed and went back to its pool");
    }

    private @Nullable Object forward(Method method, Object[] arguments) throws Throwable {
        boolean closing = InterfaceShape.isClose(method);
        try {
            borrow.lease.get();
        } catch (IllegalStateException endedElsewhere) {
            if (closing) {
                return null;
            }
            throw endedElsewhere;
        }
        Map<ProxyHandler, Method> unclosed = closing ? borrow.unclosed : null;
        if (unclosed != null) {
            unclosed.remove(this);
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
            Object result = Methods.invoke(target, method, arguments);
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
        InterfaceShape shape = InterfaceShape.of(declared);
        if (shape.close().isEmpty() && !shape.leadsTo().contains(borrow.type)) {
            return result;
        }
        ProxyHandler child = new ProxyHandler(borrow, declared, result, this);
        // JDBC promises that these close with their connection. Another API may hand out what it only shares.
        if (parent == null && result != target && declared.getPackageName().equals("java.sql")) {
            shape.close().ifPresent(close -> borrow.closeLater(child, close));
        }
        return child.self;
    }
}
