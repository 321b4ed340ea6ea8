package dev.connpool.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.recipes.AsyncServer.Connection;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** The manual's walk through the asynchronous API. */
class FuturesTest {
    @Test
    void borrowsAndClosesWithoutBlocking() {
        ConnectionPool<Connection> pool = new AsyncServer().pool(1);

        CompletableFuture<String> reply =
                pool.executeAsync(connection -> connection.echo("hello").orTimeout(10, TimeUnit.SECONDS));
        assertThat(reply.join()).isEqualTo("hello");

        CompletableFuture<Lease<Connection>> borrow = pool.acquireAsync(Duration.ofSeconds(1));
        Lease<Connection> lease = borrow.join();
        CompletableFuture<Void> closed = pool.closeAsync();
        assertThat(closed).isNotDone();
        lease.close();
        assertThat(closed).succeedsWithin(Duration.ofSeconds(10));
    }
}
