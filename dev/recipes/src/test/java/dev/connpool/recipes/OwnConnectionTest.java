package dev.connpool.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.CloseReason;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.KeyedPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolListener;
import dev.connpool.core.PoolSettings;
import dev.connpool.test.EmbeddedSsdb;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The manual's walk through the core API, on plain sockets to a server that answers a ping. */
@SuppressWarnings("UnusedVariable") // The manual prints results that its reader would go on to use.
class OwnConnectionTest {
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

    @AutoClose
    private ConnectionPool<Socket> pool;

    @BeforeEach
    void create() {
        PoolSettings settings = PoolSettings.builder()
                .initSize(2)
                .maxActive(8)
                .maxWait(Duration.ofSeconds(3))
                .build();
        ConnectionPool<Socket> pool = ConnectionPool.create("orders", new Sockets(host, port), settings);
        this.pool = pool;
    }

    @Test
    void borrowsInThreeWays() throws IOException {
        boolean answered = pool.execute(socket -> ping(socket));

        try (Lease<Socket> lease = pool.acquire()) {
            try {
                answered &= ping(lease.get());
            } catch (IOException e) {
                lease.discard(); // a late reply must not reach the next borrower
                throw e;
            }
        }

        Optional<Lease<Socket>> spare = pool.tryAcquire(); // empty when all are lent
        spare.ifPresent(Lease::close);

        assertThat(answered).isTrue();
        assertThat(pool.stats().borrows()).isEqualTo(3);
    }

    @Test
    void keepsAPoolForEachServer() throws IOException {
        PoolSettings settings = pool.settings();
        try (KeyedPool<Integer, Socket> shards = KeyedPool.create("shards", key -> new Sockets(host, key), settings)) {
            boolean answered = shards.execute(port, socket -> ping(socket));
        }
        assertThat(server.received("ping")).isPositive();
    }

    @Test
    void isWatchedAndSteeredWhileItRuns() {
        List<CloseReason> reasons = new CopyOnWriteArrayList<>();
        pool.addListener(new PoolListener() {
            @Override
            public void closed(ConnectionPool<?> source, CloseReason reason) {
                reasons.add(reason);
            }
        });
        pool.resize(32);
        pool.evictAll(); // after a failover, or when credentials change

        await().untilAsserted(() -> assertThat(reasons).containsExactly(CloseReason.EVICTED, CloseReason.EVICTED));
        assertThat(pool.stats().maxActive()).isEqualTo(32);
    }

    private static boolean ping(Socket socket) throws IOException {
        socket.getOutputStream().write("4\nping\n\n".getBytes(UTF_8));
        return new String(socket.getInputStream().readNBytes(6), UTF_8).equals("2\nok\n\n");
    }
}
