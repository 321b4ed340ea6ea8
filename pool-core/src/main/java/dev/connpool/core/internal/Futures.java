package dev.connpool.core.internal;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;

/** What {@link CompletableFuture} makes wordy. */
public final class Futures {
    private Futures() {}

    /** Starts a step for each item, and completes when all have. A single step keeps its own future, as a {@link Startup} must. */
    public static <T> CompletableFuture<Void> all(
            Collection<T> items, Function<? super T, CompletableFuture<Void>> step) {
        List<CompletableFuture<Void>> steps = items.stream().map(step).toList();
        return steps.size() == 1 ? steps.get(0) : CompletableFuture.allOf(steps.toArray(CompletableFuture<?>[]::new));
    }

    /** Waits, whatever interrupts come, and throws an unchecked failure as itself. */
    public static void join(CompletableFuture<?> future) {
        try {
            future.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }
}
