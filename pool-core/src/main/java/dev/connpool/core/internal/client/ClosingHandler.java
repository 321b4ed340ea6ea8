package dev.connpool.core.internal.client;

import static dev.connpool.core.internal.util.Arguments.notNull;

import dev.connpool.core.Lease;
import dev.connpool.core.internal.client.InterfaceShape.Ending;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Stands behind a {@link dev.connpool.core.ClosingProxy}. It is also the state of the borrow, since each further object
 * would cost a memory barrier.
 */
public final class ClosingHandler extends GuardedLease implements InvocationHandler {
    private static final Object[] NO_ARGUMENTS = {};

    private final InterfaceShape shape;
    private final Object connection;

    /** The JDBC statements that are not closed yet. Each closes its own result sets. Most borrows have none. */
    private volatile @Nullable Map<Child, Method> unclosed;

    /** Stands behind the proxy of something that the connection handed out. */
    private final class Child implements InvocationHandler {
        final Object target;
        final Object parentProxy;

        Child(Object target, Object parentProxy) {
            this.target = target;
            this.parentProxy = parentProxy;
        }

        @Override
        public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Exception {
            return handle(proxy, this, method, arguments);
        }

        ClosingHandler borrow() {
            return ClosingHandler.this;
        }
    }

    private ClosingHandler(InterfaceShape shape, Lease<?> lease, Object connection) {
        super(lease);
        this.shape = shape;
        this.connection = connection;
    }

    /** Checks the type and makes the proxy. */
    public static <T> T newProxy(Class<T> type, Lease<? extends T> lease) {
        InterfaceShape shape = InterfaceShape.of(notNull(type, "type"));
        if (shape.close().isEmpty()) {
            throw new IllegalArgumentException("A closing proxy needs an interface with a void close() method, which "
                    + type.getName() + " is not");
        }
        return type.cast(shape.newProxy(new ClosingHandler(shape, lease, lease.get())));
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Exception {
        return handle(proxy, null, method, arguments);
    }

    /** The child is null for the connection's own proxy. */
    @SuppressWarnings("ReferenceEquality")
    private @Nullable Object handle(Object proxy, @Nullable Child child, Method method, Object @Nullable [] arguments)
            throws Exception {
        if (method.getDeclaringClass() == Object.class) {
            return Invocations.answerByIdentity(
                    proxy,
                    method,
                    arguments,
                    () -> (hasEnded() ? "closed " : "pooled ")
                            + proxy.getClass().getInterfaces()[0].getName());
        }
        // A child may be the connection under another interface.
        Ending ending = targetOf(child) == connection ? shape.endingOf(method) : Ending.NONE;
        if (ending == Ending.RETURNS) {
            endLease();
            return null;
        }
        boolean open = beginCall();
        try {
            if (!open) {
                return afterClose(method, ending);
            }
            Object[] given = arguments == null ? NO_ARGUMENTS : arguments;
            Object result = forward(child, method, given);
            return result == null ? null : guard(result, proxy, method.getReturnType(), given);
        } finally {
            if (open && ending != Ending.NONE) {
                afterEnding(ending);
            }
            endCall();
        }
    }

    private Object targetOf(@Nullable Child child) {
        return child == null ? connection : child.target;
    }

    /** The call still counts as in progress, so a lease that ends here is discarded. */
    private void afterEnding(Ending ending) {
        if (ending == Ending.CLOSES || shape.reportsClosed(connection)) {
            endLease();
        } else if (shape.state().isEmpty()) {
            markBroken();
        }
    }

    private void endLease() {
        End end = markEnded();
        if (end == End.INTACT && closeLeftovers() && !hasClosedItself()) {
            lease.close();
        } else if (end != End.ALREADY_ENDED) {
            discard();
        }
    }

    /** If the lease has ended elsewhere the connection may be another borrower's, and is not touched. */
    private boolean hasClosedItself() {
        try {
            return shape.state().isPresent() && shape.reportsClosed(lease.get());
        } catch (IllegalStateException endedElsewhere) {
            return false;
        }
    }

    /** False if one would not close, so that the connection's state is unknown. */
    private boolean closeLeftovers() {
        Map<Child, Method> leftovers = unclosed;
        if (leftovers == null) {
            return true;
        }
        try {
            for (Map.Entry<Child, Method> leftover : leftovers.entrySet()) {
                forward(leftover.getKey(), leftover.getValue(), NO_ARGUMENTS);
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

    @SuppressWarnings("ReferenceEquality")
    private @Nullable Object forward(@Nullable Child child, Method method, Object[] arguments) throws Exception {
        boolean closing = child != null && InterfaceShape.isClose(method);
        try {
            lease.get();
        } catch (IllegalStateException endedElsewhere) {
            if (closing) {
                return null;
            }
            throw endedElsewhere;
        }
        Map<Child, Method> leftovers = closing ? unclosed : null;
        if (leftovers != null) {
            leftovers.remove(child);
        }
        for (int i = 0; i < arguments.length; i++) {
            // A driver may cast what it handed out back to its own class.
            InvocationHandler handler = handlerOf(arguments[i]);
            if (handler == this) {
                arguments[i] = connection;
            } else if (handler instanceof Child own && own.borrow() == this) {
                arguments[i] = own.target;
            }
        }
        try {
            return Invocations.invoke(targetOf(child), method, arguments);
        } catch (Throwable failure) {
            failed(failure);
            throw failure;
        }
    }

    private static @Nullable InvocationHandler handlerOf(@Nullable Object value) {
        return value instanceof Proxy ? Proxy.getInvocationHandler(value) : null;
    }

    /** Keeps the bare connection, and whatever works on it, from getting out of a call on {@code proxy}. */
    @SuppressWarnings("ReferenceEquality")
    private Object guard(Object result, Object proxy, Class<?> declared, Object[] arguments) {
        // As in JDBC's unwrap(Class), which gives the bare object only for a type that the proxy lacks.
        Class<?> wanted = declared == Object.class && arguments.length == 1 && arguments[0] instanceof Class<?> asked
                ? asked
                : declared;
        if (!wanted.isInterface()) {
            return result;
        }
        for (Object known = proxy; known != null; ) {
            Child child = handlerOf(known) instanceof Child handler ? handler : null;
            if (result == targetOf(child) && wanted.isInstance(known)) {
                return known;
            }
            known = child == null ? null : child.parentProxy;
        }
        InterfaceShape resultShape = InterfaceShape.of(declared);
        if (resultShape.close().isEmpty() && !resultShape.leadsTo().contains(shape.type())) {
            return result;
        }
        Child child = new Child(result, proxy);
        // JDBC promises that these close with their connection. Another API may hand out what it only shares.
        if (handlerOf(proxy) == this
                && result != connection
                && declared.getPackageName().equals("java.sql")) {
            resultShape.close().ifPresent(close -> closeLater(child, close));
        }
        return resultShape.newProxy(child);
    }

    private synchronized void closeLater(Child child, Method close) {
        Map<Child, Method> leftovers = unclosed != null ? unclosed : new ConcurrentHashMap<>();
        leftovers.put(child, close);
        unclosed = leftovers;
    }
}
