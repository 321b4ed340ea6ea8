package dev.connpool.core.internal.client;

import static dev.connpool.core.internal.util.Arguments.notNull;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Runs each call of a {@link dev.connpool.core.PooledClient} on a borrowed connection. */
public final class ClientHandler implements InvocationHandler {
    private record Plan(CallKind kind, boolean idempotent) {}

    private final Class<?> type;
    private final ConnectionPool<?> pool;
    private final List<String> idempotentMethods;
    private final Map<Method, Plan> plans = new ConcurrentHashMap<>();

    private ClientHandler(Class<?> type, ConnectionPool<?> pool, List<String> idempotentMethods) {
        this.type = type;
        this.pool = pool;
        this.idempotentMethods = idempotentMethods;
    }

    /** Checks the arguments and makes the client. */
    public static <T> T newClient(Class<T> type, ConnectionPool<? extends T> pool, List<String> idempotentMethods) {
        notNull(type, "type");
        notNull(pool, "pool");
        if (!type.isInterface() || type.isSealed()) {
            throw new IllegalArgumentException(
                    "type must be an interface that is not sealed, which " + type.getName() + " is not");
        }
        idempotentMethods.forEach(name -> checkRepeatable(type, name));
        ClientHandler handler = new ClientHandler(type, pool, idempotentMethods);
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    private static void checkRepeatable(Class<?> type, String name) {
        List<CallKind> overloads = Arrays.stream(type.getMethods())
                .filter(method -> method.getName().equals(name))
                .map(method -> CallKind.of(type, method))
                .toList();
        if (overloads.isEmpty()) {
            throw new IllegalArgumentException(
                    "idempotentMethods names '" + name + "', but " + type.getName() + " has no such method");
        }
        if (overloads.contains(CallKind.ASYNC)) {
            throw new IllegalArgumentException(
                    "idempotentMethods names '" + name + "', but a method that returns a stage cannot be repeated");
        }
    }

    @Override
    public @Nullable Object invoke(Object client, Method method, Object @Nullable [] arguments) throws Throwable {
        if (method.getDeclaringClass() == Object.class) {
            return Invocations.answerByIdentity(client, method, arguments, type.getName() + " on pool " + pool.name());
        }
        Plan plan = plans.get(method);
        if (plan == null) {
            plan = new Plan(CallKind.of(type, method), idempotentMethods.contains(method.getName()));
            plans.put(method, plan);
        }
        return switch (plan.kind()) {
            case BLOCKING ->
                plan.idempotent()
                        ? callIdempotent(client, method, arguments)
                        : callOnce(pool.acquire(), client, method, arguments);
            case ASYNC -> pool.executeAsync(connection -> startAsync(connection, method, arguments));
            case FINAL -> callAndDiscard(method, arguments);
            case IGNORED -> null;
            case UNSUPPORTED ->
                throw new UnsupportedOperationException("A pooled client cannot tell when the result of "
                        + method.toGenericString() + " is done with its connection: borrow one from the pool instead");
        };
    }

    /** Not the pool's executeIdempotent, which could not leave the lease to a stream. */
    private @Nullable Object callIdempotent(Object client, Method method, Object @Nullable [] arguments)
            throws Throwable {
        long start = System.nanoTime();
        Lease<?> lease = pool.acquire();
        try {
            return call(lease, client, method, arguments);
        } catch (Throwable failure) {
            if (!lease.discardIfStale(failure)) {
                endAfter(failure, lease);
                throw failure;
            }
            // A max-wait of zero is no deadline: it means not to wait for another borrower.
            Duration maxWait = pool.settings().maxWait();
            Duration left = maxWait.isZero() ? maxWait : maxWait.minusNanos(System.nanoTime() - start);
            if (left.isNegative() || Thread.currentThread().isInterrupted()) {
                throw failure;
            }
            try {
                return callOnce(pool.acquire(left), client, method, arguments);
            } catch (Throwable again) {
                throw Invocations.withSuppressed(again, failure);
            }
        }
    }

    private static @Nullable Object callOnce(
            Lease<?> lease, Object client, Method method, Object @Nullable [] arguments) throws Throwable {
        try {
            return call(lease, client, method, arguments);
        } catch (Throwable failure) {
            endAfter(failure, lease);
            throw failure;
        }
    }

    /** On success the lease has ended, or belongs to the result. */
    @SuppressWarnings("ReferenceEquality")
    private static @Nullable Object call(Lease<?> lease, Object client, Method method, Object @Nullable [] arguments)
            throws Throwable {
        Object connection = lease.get();
        Object result = Invocations.invoke(connection, method, arguments);
        if (result == connection && method.getReturnType().isInstance(client)) {
            lease.close();
            return client; // A fluent method must not hand out the pooled connection.
        }
        return ResultGuards.guard(result, method.getReturnType(), lease);
    }

    private static void endAfter(Throwable failure, Lease<?> lease) {
        if (lease.isBrokenBy(failure)) {
            lease.discard();
        } else {
            lease.close();
        }
    }

    private @Nullable Object callAndDiscard(Method method, Object @Nullable [] arguments) throws Throwable {
        Lease<?> lease = pool.acquire();
        try {
            return Invocations.invoke(lease.get(), method, arguments);
        } finally {
            lease.discard();
        }
    }

    private static CompletionStage<?> startAsync(Object connection, Method method, Object @Nullable [] arguments) {
        try {
            Object stage = Invocations.invoke(connection, method, arguments);
            return (CompletionStage<?>) Objects.requireNonNull(stage, () -> method.getName() + " returned no stage");
        } catch (Throwable failure) {
            return CompletableFuture.failedFuture(failure);
        }
    }
}
