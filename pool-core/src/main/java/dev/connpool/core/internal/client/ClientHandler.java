package dev.connpool.core.internal.client;

import static dev.connpool.core.internal.util.Arguments.notNull;

import dev.connpool.core.ConnectionCallback;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.internal.util.Executions;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Runs each call of a {@link dev.connpool.core.PooledClient} on a borrowed connection. */
@SuppressWarnings("NullAway") // It does not see that the callbacks' result type is nullable.
public final class ClientHandler implements InvocationHandler {
    private record Plan(CallKind kind, Type result, boolean idempotent) {}

    private final Class<?> type;
    private final ConnectionPool<?> pool;
    private final ConnectionPool<?> unshared;
    private final BooleanSupplier isSharing;
    private final List<String> idempotentMethods;
    private final Map<Method, Plan> plans = new ConcurrentHashMap<>();

    private ClientHandler(
            Class<?> type,
            ConnectionPool<?> pool,
            ConnectionPool<?> unshared,
            BooleanSupplier isSharing,
            List<String> idempotentMethods) {
        this.type = type;
        this.pool = pool;
        this.unshared = unshared;
        this.isSharing = isSharing;
        this.idempotentMethods = idempotentMethods;
    }

    /**
     * Checks the arguments and makes the client.
     *
     * @param unshared lends connections that no other call on the same thread gets
     * @param isSharing whether the calling thread holds a lease that {@code pool} would share
     */
    public static <T> T newClient(
            Class<T> type,
            ConnectionPool<?> pool,
            ConnectionPool<?> unshared,
            BooleanSupplier isSharing,
            List<String> idempotentMethods) {
        notNull(type, "type");
        notNull(pool, "pool");
        if (!type.isInterface() || type.isSealed()) {
            throw new IllegalArgumentException(
                    "type must be an interface that is not sealed, which " + type.getName() + " is not");
        }
        idempotentMethods.forEach(name -> checkRepeatable(type, name));
        ClientHandler handler = new ClientHandler(type, pool, unshared, isSharing, idempotentMethods);
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    private static void checkRepeatable(Class<?> type, String name) {
        List<Class<?>> results = Arrays.stream(type.getMethods())
                .filter(method -> method.getName().equals(name))
                .<Class<?>>map(Method::getReturnType)
                .toList();
        if (results.isEmpty()) {
            throw new IllegalArgumentException(
                    "idempotentMethods names '" + name + "', but " + type.getName() + " has no such method");
        }
        if (results.stream().anyMatch(ResultGuards::isFuture)) {
            throw new IllegalArgumentException("idempotentMethods names '" + name
                    + "', but a method that returns a stage or a future cannot be repeated");
        }
    }

    @Override
    public @Nullable Object invoke(Object client, Method method, Object @Nullable [] arguments) throws Exception {
        if (method.getDeclaringClass() == Object.class) {
            return Invocations.answerByIdentity(
                    client, method, arguments, () -> type.getName() + " on pool " + pool.name());
        }
        Plan plan = planOf(method);
        return switch (plan.kind()) {
            case VALUE -> callForValue(pool, plan, client, method, arguments);
            case LASTING -> callLasting(plan, client, method, arguments);
            case ASYNC -> callAsync(method, arguments);
            case FINAL -> callAndDiscard(client, method, arguments);
            case IGNORED -> null;
            case UNSUPPORTED ->
                throw new UnsupportedOperationException("A pooled client cannot tell when the result of "
                        + method.toGenericString() + " is done with its connection: borrow one from the pool instead");
        };
    }

    private Plan planOf(Method method) {
        Plan plan = plans.get(method);
        if (plan == null) {
            boolean idempotent = idempotentMethods.contains(method.getName());
            plan = new Plan(CallKind.of(type, method), method.getGenericReturnType(), idempotent);
            plans.put(method, plan);
        }
        return plan;
    }

    @SuppressWarnings("ReferenceEquality")
    private static @Nullable Object call(Object connection, Object client, Method method, Object @Nullable [] arguments)
            throws Exception {
        Object result = Invocations.invoke(connection, method, arguments);
        if (result == connection && method.getReturnType().isInstance(client)) {
            return client; // A fluent method must not hand out the pooled connection.
        }
        if (method.getReturnType() == Iterable.class
                && result instanceof Iterable<?> lazy
                && !(lazy instanceof Collection)) {
            List<Object> copy = new ArrayList<>();
            lazy.forEach(copy::add);
            return copy;
        }
        return result;
    }

    private static <C> @Nullable Object callForValue(
            ConnectionPool<C> from, Plan plan, Object client, Method method, Object @Nullable [] arguments)
            throws Exception {
        ConnectionCallback<C, @Nullable Object, Exception> call =
                connection -> call(connection, client, method, arguments);
        return plan.idempotent() ? from.executeIdempotent(call) : from.execute(call);
    }

    /**
     * A result that goes on using its connection must not share it. But one that is declared as {@code Object} is nearly
     * always a value, and its call belongs in the thread's transaction.
     */
    private @Nullable Object callLasting(Plan plan, Object client, Method method, Object @Nullable [] arguments)
            throws Exception {
        if (!ResultGuards.isUndeclared(plan.result()) || !isSharing.getAsBoolean()) {
            return callLasting(unshared, plan, client, method, arguments);
        }
        return pool.execute(connection -> {
            Object result = call(connection, client, method, arguments);
            if (ResultGuards.turnsOutToKeepLease(result)) {
                throw new UnsupportedOperationException(
                        method.toGenericString()
                                + " returned a stream or a future on a connection that its thread shares: declare the result's type");
            }
            return result;
        });
    }

    @SuppressWarnings("ReferenceEquality")
    private static <C> @Nullable Object callLasting(
            ConnectionPool<C> from, Plan plan, Object client, Method method, Object @Nullable [] arguments)
            throws Exception {
        ConnectionCallback<Lease<C>, @Nullable Object, Exception> work = lease -> {
            Object result = call(lease.get(), client, method, arguments);
            if (result == client) {
                lease.close();
                return client;
            }
            return ResultGuards.guard(result, plan.result(), lease);
        };
        return plan.idempotent()
                ? Executions.repeatIfStale(from::acquire, from.settings().maxWait(), System::nanoTime, work)
                : Executions.withLease(from.acquire(), work);
    }

    private @Nullable Object callAndDiscard(Object client, Method method, Object @Nullable [] arguments)
            throws Exception {
        Lease<?> lease = pool.acquire();
        Object result = null;
        try {
            result = call(lease.get(), client, method, arguments);
            return result;
        } finally {
            if (result instanceof CompletionStage<?> closing) {
                var unused = closing.whenComplete((value, failure) -> lease.replace());
            } else {
                lease.replace();
            }
        }
    }

    /** The caller has no other handle on the work, so giving up the result gives up the work, and its connection. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<?> callAsync(Method method, Object @Nullable [] arguments) {
        CompletableFuture<@Nullable Object> work = new CompletableFuture<>();
        CompletableFuture<?> result = pool.executeAsync(connection -> {
            startAsync(connection, method, arguments)
                    .handle((value, failure) ->
                            failure == null ? work.complete(value) : work.completeExceptionally(failure));
            return work;
        });
        result.handle((value, failure) ->
                failure instanceof TimeoutException ? work.completeExceptionally(failure) : work.cancel(false));
        return result;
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
