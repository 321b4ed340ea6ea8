package dev.connpool.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolSettings;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import reactor.core.scheduler.Schedulers;

/** A stand-in for an asynchronous client, whose connections answer one request at a time, after a millisecond. */
public final class AsyncServer implements ConnectionFactory<AsyncServer.Connection> {
    private final AtomicInteger overlaps = new AtomicInteger();

    public final class Connection {
        private final AtomicBoolean awaitingReply = new AtomicBoolean();

        /** Cancelling the future does not stop the reply from being on its way. */
        public CompletableFuture<String> echo(String text) {
            if (awaitingReply.getAndSet(true)) {
                overlaps.incrementAndGet();
            }
            CompletableFuture<String> reply = new CompletableFuture<>();
            Runnable answer = () -> {
                awaitingReply.set(false);
                reply.complete(text);
            };
            Schedulers.parallel().schedule(answer, 1, TimeUnit.MILLISECONDS);
            return reply;
        }
    }

    @Override
    public Connection open() throws InterruptedException {
        Thread.sleep(1); // A real open blocks, which BlockHound would report on an event loop.
        return new Connection();
    }

    @Override
    public boolean isBroken(Connection connection, Throwable failure) {
        return failure instanceof IOException;
    }

    public ConnectionPool<Connection> pool(int size) {
        PoolSettings settings = PoolSettings.builder()
                .initSize(size)
                .maxActive(size)
                .maxWait(Duration.ofMinutes(1))
                .build();
        return ConnectionPool.create("async", this, settings);
    }

    /** No connection had two users, and all of them can be borrowed again. */
    public void assertWhole(ConnectionPool<Connection> pool) {
        await().until(() -> pool.stats().busy() == 0 && pool.stats().waiters() == 0);
        List<Lease<Connection>> all =
                Stream.generate(pool::acquire).limit(pool.stats().maxActive()).toList();
        all.forEach(Lease::close);
        assertThat(overlaps).hasValue(0);
    }
}
