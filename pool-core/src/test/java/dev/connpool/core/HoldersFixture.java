package dev.connpool.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.core.FakeServer.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A pool whose factory tells what a test says that each connection is doing. */
abstract class HoldersFixture extends PoolFixture {
    final Map<Connection, ConnectionActivity> activities = new ConcurrentHashMap<>();

    /** A remote call that holders wait for. */
    final CompletableFuture<Boolean> bank = new CompletableFuture<>();

    @BeforeEach
    void tellActivities() {
        server = new FakeServer() {
            @Override
            public ConnectionActivity activity(Connection connection) {
                return activities.get(connection);
            }
        };
    }

    @AfterEach
    void endRemoteCalls() {
        bank.complete(true);
    }

    /** Returns once each has borrowed, and is waiting for the bank. */
    List<Background<Boolean>> holders(int count, Callable<Boolean> work) {
        return Stream.generate(() -> {
                    int before = bank.getNumberOfDependents();
                    Background<Boolean> holder = inBackground(work);
                    until(() -> bank.getNumberOfDependents() > before
                            && holder.thread().getState() == Thread.State.WAITING);
                    return holder;
                })
                .limit(count)
                .toList();
    }

    /** The message of a borrow that times out. */
    String timeOut(Duration wait) {
        Background<Lease<Connection>> borrower = waiter(wait);
        clock.advance(wait);
        Throwable failure = borrower.failure();
        assertThat(failure).isInstanceOf(PoolTimeoutException.class);
        clock.settle();
        return failure.getMessage();
    }

    Verdict.Cause cause() {
        return stats().lastVerdict().orElseThrow().cause();
    }
}
