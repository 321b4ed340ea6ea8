package dev.connpool.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.BalancedPool;
import dev.connpool.core.CloseReason;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.KeyedPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolClosedException;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolListener;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.test.EmbeddedSsdb;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The pages on your own client, on borrowing without blocking and on several servers, and the move from commons-pool2. */
class OwnClientOf020Test {
    record Sockets(String host, int port) implements ConnectionFactory<Socket> {
        @Override
        public Socket open() throws IOException {
            Socket socket = new Socket();
            socket.setSoTimeout(5_000);
            socket.connect(new InetSocketAddress(host, port), 2_000);
            return socket;
        }

        @Override
        public boolean isAlive(Socket socket) throws IOException {
            return ping(socket);
        }

        @Override
        public String server() {
            return host + ":" + port;
        }
    }

    @AutoClose
    private final EmbeddedSsdb server = EmbeddedSsdb.open();

    private final String host = "127.0.0.1";
    private final int port = server.port();
    private final PoolSettings settings = PoolSettings.builder()
            .initSize(2)
            .maxActive(8)
            .maxWait(Duration.ofSeconds(3))
            .build();

    @AutoClose
    private final ConnectionPool<Socket> pool = ConnectionPool.create("orders", new Sockets(host, port), settings);

    @Test
    void borrowsInThreeWays() throws IOException {
        boolean answered = pool.execute(socket -> ping(socket));
        try (Lease<Socket> lease = pool.acquire()) {
            answered &= ping(lease.get());
            lease.discard();
        }
        Optional<Lease<Socket>> spare = pool.tryAcquire();
        spare.ifPresent(Lease::close);

        assertThat(answered).isTrue();
        assertThat(pool.stats().borrows()).isEqualTo(3);
        assertThat(pool.stats().busy()).isZero();
        await().until(() -> pool.stats().closed(CloseReason.BROKEN) == 1);
    }

    @Test
    void keepsAPoolForEachServer() throws IOException {
        try (KeyedPool<Integer, Socket> shards = KeyedPool.create("shards", key -> new Sockets(host, key), settings)) {
            shards.keep(List.of(port));
            assertThat(shards.isAvailable(port)).isTrue();
            boolean answered = shards.execute(port, socket -> ping(socket));
            assertThat(answered).isTrue();
        }
    }

    @Test
    void borrowsWithoutBlocking() {
        CompletableFuture<Integer> reply =
                pool.executeAsync(socket -> CompletableFuture.completedFuture(socket.getPort()));

        assertThat(reply.join()).isEqualTo(port);
        try (Lease<Socket> lease = pool.acquireAsync(Duration.ofSeconds(3)).join()) {
            lease.expectLongUse();
            assertThat(lease.isBrokenBy(new IOException("reset"))).isTrue();
        }
        assertThat(pool.closeAsync()).succeedsWithin(Duration.ofSeconds(30));
    }

    @Test
    void balancesAndFailsOver() throws IOException {
        try (ConnectionPool<Socket> spread =
                        BalancedPool.create("search", List.of("a", "b"), any -> new Sockets(host, port), settings);
                BalancedPool<String, Socket> inOrder = BalancedPool.<String, Socket>builder(
                                "orders", List.of("a", "b"), any -> new Sockets(host, port))
                        .policy(BalancedPool.Policy.IN_ORDER)
                        .settings(settings)
                        .build()) {
            boolean answered = spread.executeIdempotent(socket -> ping(socket));
            assertThat(answered).isTrue();

            inOrder.setServers(List.of("b", "c"));
            try (Lease<Socket> lease = inOrder.acquire()) {
                assertThat(inOrder.serverOf(lease)).isEqualTo("b");
            }
            assertThat(inOrder.servers()).containsExactly("b", "c");
            assertThat(inOrder.find("c")).isPresent();
        }
    }

    @Test
    void isWatchedAndSteered() {
        List<CloseReason> reasons = new CopyOnWriteArrayList<>();
        pool.addListener(new PoolListener() {
            @Override
            public void closed(ConnectionPool<?> source, CloseReason reason) {
                reasons.add(reason);
            }
        });
        pool.resize(32);
        pool.evictAll();

        await().untilAsserted(() -> assertThat(reasons).containsExactly(CloseReason.EVICTED, CloseReason.EVICTED));
        assertThat(pool.stats().maxActive()).isEqualTo(32);
    }

    @Test
    @SuppressWarnings("AddressSelection") // As the manual had it.
    void takesEverySettingAndFailsInThreeWays() {
        ConnectionFactory<Socket> factory = () -> new Socket(host, port);
        PoolSettings one = PoolSettings.builder()
                .initSize(1)
                .maxActive(1)
                .maxWait(Duration.ZERO)
                .required(true)
                .minIdle(1)
                .maxWaiters(10)
                .leakThreshold(Duration.ofMinutes(5))
                .closeLeaks(false)
                .drainTimeout(Duration.ofSeconds(30))
                .openTimeout(Duration.ofSeconds(10))
                .validateAfter(Duration.ofSeconds(1))
                .keepalive(Duration.ofSeconds(30))
                .idleTimeout(Duration.ofMinutes(10))
                .maxLifetime(Duration.ofMinutes(30))
                .maxUses(20)
                .build();
        ConnectionPool<Socket> small = ConnectionPool.create("small", factory, one);
        Lease<Socket> only = small.acquire();
        assertThat(small.tryAcquire()).isEmpty();
        assertThatThrownBy(small::acquire).isInstanceOf(PoolTimeoutException.class);
        only.close();
        assertThatIllegalStateException().isThrownBy(only::get);
        small.close();
        assertThatThrownBy(small::acquire).isInstanceOf(PoolClosedException.class);

        server.stop();
        assertThatThrownBy(() -> ConnectionPool.create("down", factory, one))
                .isInstanceOf(PoolUnavailableException.class)
                .isInstanceOf(PoolException.class);
    }

    private static boolean ping(Socket socket) throws IOException {
        socket.getOutputStream().write("4\nping\n\n".getBytes(UTF_8));
        return new String(socket.getInputStream().readNBytes(6), UTF_8).equals("2\nok\n\n");
    }
}
