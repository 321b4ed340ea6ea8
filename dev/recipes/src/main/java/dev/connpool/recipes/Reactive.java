package dev.connpool.recipes;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Borrows for Reactor and WebFlux. Each subscription borrows anew, and cancelling it never loses a connection. */
public final class Reactive {
    private Reactive() {}

    /** Work that has begun runs to its end even if the subscriber cancels, so give it a timeout of its own. */
    public static <C, R> Mono<R> mono(ConnectionPool<C> pool, Function<C, Mono<R>> work) {
        return Mono.deferContextual(context -> Mono.fromFuture(pool.executeAsync(
                connection -> work.apply(connection).contextWrite(context).toFuture())));
    }

    /** Cancelling stops the work and replaces its connection, which may still have replies on their way. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public static <C, R> Flux<R> flux(ConnectionPool<C> pool, Function<C, Flux<R>> work) {
        return Flux.defer(() -> {
            CompletableFuture<Lease<C>> borrow = pool.acquireAsync();
            return Mono.fromFuture(borrow)
                    .flatMapMany(lease -> work.apply(lease.get())
                            .doOnComplete(lease::close)
                            .doOnError(lease::isBrokenBy, lease::discard)
                            .doOnError(harmless -> lease.close()))
                    // Also reaches a lease that arrived just as the subscriber cancelled.
                    // One that was closed ignores it.
                    .doFinally(signal -> borrow.thenAccept(Lease::replace));
        });
    }
}
