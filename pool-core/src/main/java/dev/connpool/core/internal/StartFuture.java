package dev.connpool.core.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The start of a pool. A thread that joins it stops waiting if it is itself what holds up the opens. */
final class StartFuture extends CompletableFuture<Void> {
    private final BooleanSupplier takeOverBlockedOpen;
    private final Runnable finish;

    /** {@code takeOverBlockedOpen} says whether it did, and {@code finish} then completes this future. */
    StartFuture(BooleanSupplier takeOverBlockedOpen, Consumer<StartFuture> finish) {
        this.takeOverBlockedOpen = takeOverBlockedOpen;
        this.finish = () -> finish.accept(this);
    }

    void finish() {
        finish.run();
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
