package dev.connpool.ssdb;

import static org.awaitility.Awaitility.await;

import dev.connpool.client.TestClock;
import dev.connpool.client.TimedSocket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A call on a thread of its own. Its result is what it returned or threw. */
final class Caller {
    final CompletableFuture<Object> outcome = new CompletableFuture<>();
    private final Thread thread;
    volatile boolean keptInterrupt;

    Caller(Callable<?> call) {
        thread = new Thread(() -> {
            try {
                outcome.complete(call.call());
            } catch (Exception e) {
                keptInterrupt = Thread.interrupted();
                outcome.complete(e);
            }
        });
        thread.start();
    }

    void interrupt() {
        thread.interrupt();
    }

    /** Waits until it has sent its request and started to time the reply. */
    Caller awaitingReply() {
        await().pollInterval(Duration.ofMillis(2)).until(() -> isIn(TimedSocket.class) && isIn("doSelect"));
        return this;
    }

    /** Whether it is now in a method of this class. */
    boolean isIn(Class<?> type) {
        return Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getClassName().equals(type.getName()));
    }

    boolean isIn(String method) {
        return Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getMethodName().equals(method));
    }

    Object result() throws Exception {
        return outcome.get(20, TimeUnit.SECONDS);
    }

    /** Lets time pass in steps. Unlike real time, it does not jump when the whole process is held up. */
    Object resultAsTimePasses(TestClock clock, Duration step) throws Exception {
        await().atMost(Duration.ofSeconds(30))
                .pollInterval(Duration.ofMillis(10))
                .until(() -> {
                    clock.advance(step);
                    return outcome.isDone();
                });
        return result();
    }
}
