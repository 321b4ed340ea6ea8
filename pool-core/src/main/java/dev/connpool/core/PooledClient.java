package dev.connpool.core;

import dev.connpool.core.internal.client.ClientHandler;
import java.util.List;

/**
 * Makes a thread-safe client of an interface whose implementations serve one thread at a time, such as a Thrift service.
 * Each call borrows a connection, so no state carries over from one call to the next.
 *
 * <p>The connection's exceptions arrive unwrapped, and {@link ConnectionFactory#isBroken} decides whether it is
 * discarded. A borrow that fails throws a {@link PoolException}. The connection goes back when the call returns, unless
 * the result still needs it:
 *
 * <ul>
 *   <li>An {@code InputStream}, {@code Reader}, {@code Stream}, {@code Iterator} or {@code Enumeration} keeps the lease
 *       until it is read to its end or closed. If it is left early, {@code isBroken} is asked about a {@link
 *       java.util.concurrent.CancellationException}, since the rest may still be on the connection.
 *   <li>An {@code OutputStream}, a {@code Writer} or any interface that extends {@code AutoCloseable} keeps it until it
 *       is closed.
 *   <li>The buffered and data streams of {@code java.io} do the same, and so does any of these in an {@code Optional}.
 *   <li>A method that returns a {@code CompletionStage} or {@code CompletableFuture} of a plain value runs as {@link
 *       ConnectionPool#executeAsync} does: it does not wait for a connection, and every failure arrives in the stage.
 *       Cancelling that very stage, or timing it out, replaces the connection; a derived one cannot pass that on.
 *   <li>A method that returns any other stage or {@code Future} waits for a connection, and keeps it until that is done.
 *       A stage that delivers a stream passes the lease on to the stream.
 *   <li>An {@code Iterable} that is not a collection is copied before the connection goes back.
 *   <li>A method whose result cannot be followed to its end throws {@link UnsupportedOperationException}, and borrows
 *       nothing. Those are a reactive publisher, any other closeable class, a Kotlin {@code suspend} function, and a method
 *       that takes a reactive subscriber, a {@code CompletionHandler} or a callback of Thrift or gRPC.
 * </ul>
 *
 * <p>On a {@link ThreadBoundPool}, a result that keeps its lease has a connection of its own.
 *
 * <p>If the interface extends {@code AutoCloseable}, the client's {@code close()} does nothing: the pool stays its
 * creator's to close. Any other method that {@link ConnectionFactory#close} would close a connection with may be a remote
 * call. It is forwarded, and its connection is then replaced.
 */
public final class PooledClient {
    private PooledClient() {}

    /**
     * A client that repeats no call.
     *
     * @throws IllegalArgumentException if the type is not an interface
     */
    public static <T> T of(Class<T> type, ConnectionPool<? extends T> pool) {
        return of(type, pool, new String[0]);
    }

    /**
     * A client that repeats some methods once when their connection proves stale, as {@link
     * ConnectionPool#executeIdempotent} does. Once a method has returned a stream, it is not repeated.
     *
     * @param idempotentMethods the names of the methods that are safe to run twice with the same arguments; a name
     *     stands for all its overloads
     * @throws IllegalArgumentException if the type is not an interface, has no such method, or the method returns a stage
     *     or a future
     */
    public static <T> T of(Class<T> type, ConnectionPool<? extends T> pool, String... idempotentMethods) {
        return pool instanceof ThreadBoundPool<? extends T> bound
                ? ClientHandler.newClient(type, pool, bound.unshared(), bound::isBound, List.of(idempotentMethods))
                : ClientHandler.newClient(type, pool, pool, () -> false, List.of(idempotentMethods));
    }
}
