package dev.connpool.core.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The start of a pool. A thread that joins it stops waiting if it is itself what holds up the opens. */
final class StartFuture extends CompletableFuture<Void> {
    private final BooleanSupplier takeOverBlockedOpen;
    private final Supplier<CompletableFuture<Void>> lastCheck;

    /** {@code takeOverBlockedOpen} says whether it did. {@code lastCheck} runs after the opens, and may fail the start. */
    StartFuture(BooleanSupplier takeOverBlockedOpen, Supplier<CompletableFuture<Void>> lastCheck) {
        this.takeOverBlockedOpen = takeOverBlockedOpen;
        this.lastCheck = lastCheck;
    }

    void finish() {
        var unused = lastCheck
                .get()
                .handle((done, failure) -> failure == null ? complete(null) : completeExceptionally(failure));
    }

    @Override
    @SuppressWarnings("NullAway") // The value of a Void is null.
    public @Nullable Void join() {
        boolean interrupted = false;
        for (long pause = BlockedWorkers.FIRST_CHECK_NANOS; !isDone(); pause *= 2) {
            try {
                get(pause, TimeUnit.NANOSECONDS);
            } catch (TimeoutException e) {
                if (takeOverBlockedOpen.getAsBoolean()) {
                    finish();
                }
            } catch (InterruptedException e) {
                interrupted = true;
            } catch (ExecutionException e) {
                break;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return super.join();
    }
}
