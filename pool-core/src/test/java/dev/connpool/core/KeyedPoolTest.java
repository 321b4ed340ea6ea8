package dev.connpool.core;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.FakeServer.Connection;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class KeyedPoolTest extends PoolFixture {
    private final Map<String, FakeServer> servers = new ConcurrentHashMap<>();
    private KeyedPool<String, Connection> keyed;

    private void startKeyed(PoolSettings.Builder settings) {
        keyed = new KeyedPool<>("shards", this::serverOf, settings.build(), clock);
    }

    private FakeServer serverOf(String key) {
        return servers.computeIfAbsent(key, unused -> new FakeServer() {
            @Override
            public String server() {
                return "";
            }
        });
    }

    @AfterEach
    void closesEveryServersConnectionsOnce() {
        finish(inBackground(() -> close(keyed, Duration.ZERO)));
        clock.settle();
        assertThat(servers.values())
                .flatMap(each -> each.connections)
                .allSatisfy(it -> assertThat(it.closes).hasValue(1));
    }

    @Test
    void eachKeyHasItsOwnLimitAndItsOwnHealth() {
        startKeyed(sized(1, 1).maxWait(Duration.ZERO));
        serverOf("c").refuseOpens();
        keyed.acquire("a");
        assertThatThrownBy(() -> keyed.acquire("a")).hasMessageContaining("Pool 'shards' for a");
        assertThat(keyed.acquire("b").get()).isIn(serverOf("b").connections);
        assertThatThrownBy(() -> keyed.acquire("c")).isInstanceOf(PoolUnavailableException.class);
        assertThat(Stream.of("a", "c", "untried").map(keyed::isAvailable)).containsExactly(true, false, true);
        assertThat(keyed.isAvailable()).isTrue();
    }

    @Test
    void idempotentWorkIsRepeatedOnAFreshConnectionOfItsKey() throws IOException {
        startKeyed(sized(1, 1));
        Connection stale = keyed.execute("a", connection -> connection);
        serverOf("a").restart();
        List<Connection> tried = new ArrayList<>();

        Connection used = keyed.executeIdempotent("a", connection -> {
            tried.add(connection);
            if (connection.dead) {
                throw new IOException("reset");
            }
            return connection;
        });

        assertThat(tried).containsExactly(stale, used).isEqualTo(serverOf("a").connections);
    }

    @Test
    void aNewKeyWhoseOpensHangBreaksNoDeadline() {
        startKeyed(sized(2, 2));
        serverOf("a").beforeOpen = hang();
        Background<Lease<Connection>> waiter = inBackground(() -> keyed.acquire("a", ofMillis(500)));
        until(() -> keyed.find("a").map(it -> it.stats().waiters()).orElse(0) == 1);
        clock.advance(ofMillis(500));
        assertThat(waiter.failure()).isInstanceOf(PoolTimeoutException.class);
    }

    @Test
    void forgetsOnlyKeysThatAreNeitherUsedNorKept() {
        startKeyed(sized(1, 1).idleTimeout(ofSeconds(20)));
        List<String> heard = new CopyOnWriteArrayList<>();
        keyed.addListener(new PoolListener() {
            @Override
            public void attached(ConnectionPool<?> pool) {
                heard.add("+" + pool.server());
            }

            @Override
            public void detached(ConnectionPool<?> pool) {
                heard.add("-" + pool.server());
            }
        });
        keyed.keep(List.of("kept", "unused"));
        keyed.keep(List.of("kept"));
        keyed.acquire("held");
        keyed.acquire("unused").close();
        until(() -> {
            clock.advance(ofSeconds(1));
            return keyed.find("unused").isEmpty();
        });
        assertThat(clock.elapsed()).isGreaterThanOrEqualTo(ofSeconds(20));
        assertThat(serverOf("unused").stillOpen()).isZero();
        assertThat(keyed.acquire("unused").get().isClosed()).isFalse();
        assertThat(heard).containsExactly("+kept", "+unused", "+held", "-unused", "+unused");
    }

    @Test
    void aKeptKeyKnowsItsHealthWithNoConnections() {
        startKeyed(sized(0, 1));
        serverOf("a").refuseOpens();
        keyed.keep(List.of("a"));
        assertThat(keyed.isAvailable("a")).isFalse();
    }

    @Test
    void aListenerThatHangsCannotHoldUpTheStartForGood() {
        startKeyed(sized(1, 1));
        Hang hang = hang();
        keyed.addListener(new PoolListener() {
            @Override
            public void opened(ConnectionPool<?> pool, Duration took) {
                hang.run();
            }
        });
        Background<Boolean> keeping = finish(inBackground(() -> {
            keyed.keep(List.of("a"));
            return keyed.isAvailable("a");
        }));
        assertThat(keeping.result()).isTrue();
    }

    @Test
    void aResizeAppliesToPresentAndLaterKeys() {
        startKeyed(sized(1, 1));
        keyed.acquire("a");
        keyed.resize(3);
        keyed.acquire("b");
        assertThat(keyed.pools()).map(each -> each.stats().maxActive()).containsExactly(3, 3);
    }

    @Test
    void requiredNeedsOneOfTheKeptKeys() {
        startKeyed(sized(1, 1).required(true));
        serverOf("a").refuseOpens();
        assertThat(failureAfterWaiting(() -> keyed.keep(List.of("a")))).isInstanceOf(PoolUnavailableException.class);
        keyed.keep(List.of("a", "b"));
        assertThat(keyed.isAvailable("b")).isTrue();
    }

    @Test
    void allKeysDrainAgainstOneDeadlineAndThenRefuse() {
        startKeyed(sized(1, 1));
        keyed.acquire("a");
        keyed.acquire("b");
        Background<Boolean> closing = inBackground(() -> close(keyed, ofSeconds(5)));
        until(() -> keyed.pools().stream().noneMatch(PoolOwner::isAvailable));
        keyed.pools().forEach(ConnectionPool::stats);
        clock.advance(ofSeconds(5));
        closing.result();
        assertThatThrownBy(() -> keyed.acquire("a")).isInstanceOf(PoolClosedException.class);
        assertThatThrownBy(() -> keyed.acquire("new")).isInstanceOf(PoolClosedException.class);
    }

    @Test
    void manyUnreachableKeysCauseFewAttemptsWithoutDemandAndStillRecover() {
        startKeyed(sized(1, 1));
        List<String> keys = IntStream.range(0, 200).mapToObj(String::valueOf).toList();
        for (String key : keys) {
            serverOf(key).refuseOpens();
            assertThatThrownBy(() -> keyed.tryAcquire(key)).isInstanceOf(PoolUnavailableException.class);
        }
        clock.advance(ofSeconds(2));
        servers.values().forEach(each -> each.attempts.set(0));
        clock.advance(ofSeconds(10));
        assertThat(servers.values()).filteredOn(each -> each.attempts.get() > 0).hasSize(KeyedPool.MOST_RETRYING_KEYS);
        servers.values().forEach(FakeServer::comeBack);
        assertThat(keys).allSatisfy(key -> assertThat(keyed.acquire(key).get()).isNotNull());
    }

    @Test
    void borrowsAndClosesWithoutBlocking() {
        startKeyed(sized(0, 1));
        Lease<Connection> lease = keyed.acquireAsync("a").join();
        CompletableFuture<Connection> queued = keyed.executeAsync("a", CompletableFuture::completedFuture);
        lease.close();
        assertThat(queued.join()).isIn(serverOf("a").connections);
        keyed.closeAsync().join();
        assertThatThrownBy(keyed.acquireAsync("new")::join).hasCauseInstanceOf(PoolClosedException.class);
    }

    @Test
    void aFactoryThatCannotBeMadeFailsTheFuture() {
        keyed = new KeyedPool<>(
                "shards",
                key -> {
                    throw new IllegalStateException("no such shard");
                },
                sized(0, 1).build(),
                clock);
        assertThatThrownBy(keyed.executeAsync("a", CompletableFuture::completedFuture)::join)
                .hasRootCauseMessage("no such shard");
    }

    @Test
    void whileSuspendedKeptKeysOpenNothingAndRequiredIsCheckedOnResume() {
        startKeyed(sized(2, 2).suspended(true).required(true));
        keyed.keep(List.of("a"));
        clock.advance(ofSeconds(60));
        assertThat(serverOf("a").attempts).hasValue(0);
        serverOf("a").refuseOpens();
        assertThat(failureAfterWaiting(keyed.resume()::join)).hasCauseInstanceOf(PoolUnavailableException.class);
        serverOf("a").comeBack();
        keyed.resume().join();
        clock.settle();
        assertThat(serverOf("a").stillOpen()).isEqualTo(2);
        keyed.suspend().join();
        assertThat(serverOf("a").stillOpen()).isZero();
    }
}
