package dev.connpool.core;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.FakeServer.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

/** {@code max-total}. Every key has the same fake server, which so counts the connections of all. */
class SharedLimitTest extends PoolFixture {
    private KeyedPool<String, Connection> keyed;

    private void startKeyed(PoolSettings.Builder settings) {
        keyed = new KeyedPool<>("tenants", key -> server, settings.build(), clock);
    }

    @AfterEach
    void closeKeyed() {
        if (keyed != null) {
            finish(inBackground(() -> close(keyed, Duration.ZERO)));
        }
    }

    private List<Lease<Connection>> acquire(String key, int count) {
        return Stream.generate(() -> keyed.acquire(key)).limit(count).toList();
    }

    private int connectionsOf(String key) {
        clock.settle();
        PoolStats stats = keyed.find(key).orElseThrow().stats();
        return stats.idle() + stats.busy();
    }

    @Test
    void idleConnectionsOfOtherKeysGiveWay() {
        startKeyed(sized(0, 4).maxTotal(4));
        acquire("a", 4).forEach(Lease::close);
        acquire("b", 3);
        assertThat(connectionsOf("a")).isOne();
        assertThat(server.mostAtOnce).hasValue(4);
    }

    @Test
    void minimumsNeitherExceedTheLimitNorTakeFromOtherKeys() {
        startKeyed(sized(2, 4).maxTotal(3));
        keyed.keep(List.of("a", "b", "c"));
        clock.advance(ofSeconds(10));
        assertThat(server.attempts).hasValue(3);
        assertThat(keyed.acquire("c").get()).isNotNull();
        assertThat(server.mostAtOnce).hasValue(3);
    }

    /** Repeated, because the workers that close and open race with the returns. */
    @RepeatedTest(200)
    void aKeyThatIsNeverIdleGivesUpConnectionsUntilTheSharesAreEven() {
        startKeyed(sized(0, 4).maxTotal(4));
        List<Lease<Connection>> busy = acquire("a", 4);
        Stream.generate(() -> keyed.acquireAsync("a")).limit(10).forEach(unused -> {});
        List<CompletableFuture<Lease<Connection>>> others =
                Stream.generate(() -> keyed.acquireAsync("b")).limit(4).toList();
        clock.settle();
        busy.forEach(Lease::close);
        clock.advance(ofSeconds(1));
        assertThat(others).filteredOn(CompletableFuture::isDone).hasSize(2);
        assertThat(connectionsOf("a")).isEqualTo(2);
    }

    @Test
    void aConnectionThatTurnsIdleLaterGivesWayToo() {
        startKeyed(sized(0, 4).maxTotal(2));
        Lease<Connection> other = keyed.acquire("a");
        keyed.acquire("b");
        CompletableFuture<Lease<Connection>> second = keyed.acquireAsync("b");
        clock.advance(ofMillis(100));
        other.close();
        clock.advance(ofMillis(20));
        assertThat(second).isCompleted();
    }

    @Test
    void aSilentServerKeepsNoMoreThanItsShare() {
        FakeServer silent = new FakeServer();
        silent.beforeOpen = hang();
        keyed = new KeyedPool<>(
                "tenants",
                key -> key.equals("silent") ? silent : server,
                sized(0, 16).maxTotal(16).build(),
                clock);
        Stream.generate(() -> keyed.acquireAsync("silent")).limit(16).forEach(unused -> {});
        clock.advance(ofSeconds(1));
        List<CompletableFuture<Lease<Connection>>> healthy =
                Stream.generate(() -> keyed.acquireAsync("a")).limit(8).toList();
        clock.advance(ofMillis(200));
        assertThat(healthy).allMatch(borrow -> borrow.isDone() && !borrow.isCompletedExceptionally());

        healthy.forEach(borrow -> borrow.join().close());
        clock.advance(ofSeconds(2));
        assertThat(connectionsOf("a"))
                .as("idle connections do not give way to opens that hang")
                .isEqualTo(8);
    }

    @Test
    void aBorrowThatFailsAtTheLimitNamesIt() {
        startKeyed(sized(0, 4).maxTotal(1));
        keyed.acquire("a");
        CompletableFuture<Lease<Connection>> waiter = keyed.acquireAsync("b", ofSeconds(1));
        clock.advance(ofSeconds(1));
        assertThatThrownBy(waiter::join)
                .hasCauseInstanceOf(PoolTimeoutException.class)
                .hasMessageContaining("max-total");
        assertThatThrownBy(() -> keyed.acquire("b", Duration.ZERO)).hasMessageContaining("max-total");
    }

    @Test
    void moreKeysThanConnectionsAreAllServedOnRealThreads() {
        PoolSettings settings = sized(0, 3).maxTotal(4).maxWait(ofSeconds(50)).build();
        try (KeyedPool<Integer, Connection> real = KeyedPool.create("tenants", key -> server, settings)) {
            List<Background<Integer>> threads = IntStream.range(0, 12)
                    .mapToObj(seed -> inBackground(() -> {
                        Random random = new Random(seed);
                        int served = 0;
                        for (int i = 0; i < 100; i++) {
                            served += real.execute(random.nextInt(9), connection -> connection.isClosed() ? 0 : 1);
                        }
                        return served;
                    }))
                    .toList();
            assertThat(threads).map(Background::result).containsOnly(100);
        }
        assertThat(server.mostAtOnce).hasValueLessThanOrEqualTo(4);
    }
}
