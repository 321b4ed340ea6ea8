package dev.connpool.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.connpool.core.CloseReason;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.test.RedisDaemon;
import java.lang.reflect.Method;
import java.net.ConnectException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.AbstractTransaction;
import redis.clients.jedis.BuilderFactory;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.CommandObject;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.resps.Tuple;
import redis.clients.jedis.util.SafeEncoder;

@SuppressWarnings("deprecation") // The raw commands that Jedis 6 has too.
class RedisPoolTest extends WithRedis {
    @BeforeEach
    void start() {
        server = RedisDaemon.start();
    }

    @Test
    void runsOnTheJedisThatTheBuildChose() {
        assumeTrue(System.getProperty("expected.jedis.version") != null, "not run by Maven");
        assertThat(Jedis.class.getResource("Jedis.class").toString())
                .contains("jedis-" + System.getProperty("expected.jedis.version") + ".jar");
    }

    @Test
    void commandsPipelinesTransactionsAndScansAllReuseOneConnection() throws Exception {
        connect(1, config());
        client.set("a", "1");
        assertThatThrownBy(() -> client.lpop("a")).isInstanceOf(JedisDataException.class);
        try (AbstractPipeline pipeline = pipelined()) {
            for (int i = 0; i < 100; i++) {
                pipeline.set("k" + i, "v");
            }
        }
        try (AbstractTransaction transaction = client.transaction(false)) {
            transaction.watch("a");
            transaction.multi();
            transaction.incr("a");
            assertThat(transaction.exec()).containsExactly(2L);
        }
        assertThat(client.scanIteration(10, "k*").collect(new ArrayList<>())).hasSize(100);
        assertThat(client.blpop(0.01, "nothing")).isNull();
        assertThat(client.sendCommand(Protocol.Command.CLIENT, "id")).isInstanceOf(Long.class);
        assertThat(stats().busy()).isZero();
        assertThat(stats().opened()).isOne();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT 3",
                "select 3",
                "MULTI",
                "WATCH a",
                "SUBSCRIBE news",
                "CLIENT SETNAME other",
                "HELLO 3",
                "MONITOR",
                "UNSUBSCRIBE a b",
                "SCRIPT DEBUG YES"
            })
    void theNextBorrowerInheritsNoState(String command) {
        connect(1, config());
        client.set("a", "1");
        String[] words = command.split(" ", -1);
        try (Connection connection = borrow()) {
            CommandArguments arguments = new CommandArguments(() -> SafeEncoder.encode(words[0]));
            connection.executeCommand(arguments.addObjects(List.of(words).subList(1, words.length)));
        }
        assertThat(client.incr("a")).isEqualTo(2);
        assertThat(client.blpop(0.01, "nothing")).isNull();
        await().until(() -> stats().closed(CloseReason.BROKEN) + blockingStats().closed(CloseReason.BROKEN) == 1);
    }

    @Test
    void theNextBorrowerInheritsNoUnreadReplyOrTimeout() {
        connect(1, config());
        try (Connection connection = borrow()) {
            connection.sendCommand(Protocol.Command.ECHO, "for the first borrower");
        }
        assertThat(echo("mine")).isEqualTo("mine");

        try (Connection connection = borrow()) {
            connection.setSoTimeout(1);
        }
        try (Connection connection = borrow()) {
            assertThat(connection.getSoTimeout()).isEqualTo(30_000);
            connection.setSoTimeout(1);
            connection.sendCommand(Protocol.Command.BLPOP, "nothing", "0");
            assertThatThrownBy(connection::getOne).isInstanceOf(JedisConnectionException.class);
        }
        assertThat(echo("mine")).isEqualTo("mine");
    }

    @Test
    void aLateCloseOrCallCannotTouchTheNextBorrowersConnection() {
        connect(1, config());
        Connection first = borrow();
        first.close();
        try (Connection second = borrow()) {
            first.close();
            first.disconnect();
            assertThatIllegalStateException().isThrownBy(first::ping);
            assertThat(first.isConnected()).isFalse();
            assertThat(stats().busy()).isOne();
            assertThat(second.ping()).isTrue();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"RESP2", "RESP3"})
    void subscribes(RedisProtocol protocol) {
        connect(2, config().protocol(protocol));
        List<String> heard = new CopyOnWriteArrayList<>();
        JedisPubSub listener = new JedisPubSub() {
            @Override
            public void onMessage(String channel, String message) {
                heard.add(message);
                unsubscribe();
            }
        };
        CompletableFuture<Void> subscription = CompletableFuture.runAsync(() -> client.subscribe(listener, "news"));
        await().until(() -> client.publish("news", "hello") == 1);
        subscription.join();
        assertThat(heard).containsExactly("hello");
        assertThat(blockingStats().busy()).isZero();
    }

    @Test
    void aSubscriptionIsNoLeak() {
        connect(
                server.address(),
                PoolSettings.builder().leakThreshold(Duration.ofMillis(200)).build(),
                config());
        JedisPubSub listener = new JedisPubSub() {};
        CompletableFuture<Void> subscription = CompletableFuture.runAsync(() -> client.subscribe(listener, "news"));
        await().until(listener::isSubscribed);
        await().until(() -> blockingStats().longestLeases().stream()
                .anyMatch(lease -> lease.heldFor().toMillis() > 400));
        assertThat(blockingStats().leaks()).isZero();
        listener.unsubscribe();
        subscription.join();
    }

    @ParameterizedTest
    @NullSource
    @EnumSource(names = {"RESP2", "RESP3"})
    void aPoolBuiltWhileRedisIsDownWorksOnceItIsBack(RedisProtocol protocol) {
        server.close();
        connect(
                server.address(),
                PoolSettings.builder().maxWait(Duration.ofMillis(300)).build(),
                config().protocol(protocol));
        assertThatThrownBy(() -> client.get("a"))
                .isInstanceOf(JedisConnectionException.class)
                .hasCauseInstanceOf(PoolUnavailableException.class)
                .hasRootCauseInstanceOf(ConnectException.class)
                .hasMessageContaining(server.address());
        server.restart();
        await().until(pool::isAvailable);
        pool.reconfigure(PoolSettings.builder().build());
        client.hset("h", "f", "v");
        client.zadd("z", 1.5, "m");
        assertThat(client.hgetAll("h")).isEqualTo(Map.of("f", "v"));
        assertThat(client.zrangeWithScores("z", 0, -1)).containsExactly(new Tuple("m", 1.5));
    }

    @Test
    void aRefusedDiscardDoesNotLeaveTheTransactionToTheNextBorrower() {
        connect(1, config());
        client.sendCommand(Protocol.Command.ACL, "SETUSER", "default", "-discard");
        try (Connection connection = borrow()) {
            connection.executeCommand(Protocol.Command.MULTI);
            assertThatThrownBy(() -> connection.executeCommand(Protocol.Command.DISCARD))
                    .hasMessageStartingWith("NOPERM");
        }
        assertThat(echo("mine")).isEqualTo("mine");
    }

    @Test
    void aRefusedMultiDoesNotLeaveTheWatchToTheNextBorrower() {
        connect(1, config());
        client.sendCommand(Protocol.Command.ACL, "SETUSER", "default", "-multi");
        try (Connection connection = borrow()) {
            connection.sendCommand(Protocol.Command.WATCH, "a");
            connection.sendCommand(Protocol.Command.MULTI);
            connection.sendCommand(Protocol.Command.EXEC);
            assertThat(connection.getMany(3).get(2)).asString().contains("EXEC without MULTI");
        }
        client.set("a", "changed");
        client.sendCommand(Protocol.Command.ACL, "SETUSER", "default", "+multi");
        try (AbstractTransaction transaction = client.multi()) {
            transaction.get("a");
            assertThat(transaction.exec()).containsExactly("changed");
        }
    }

    @Test
    void aFieldsetThatJedisWouldNeverDiscardCostsItsConnection() {
        connect(1, config());
        try (Connection connection = borrow()) {
            connection.sendCommand(() -> SafeEncoder.encode("HIMPORT"), "PREPARE", "users", "name");
            connection.getMany(1); // An older Redis answers with an error, which makes no difference here.
        }
        assertThat(echo("mine")).isEqualTo("mine");
        assertThat(stats().opened()).isEqualTo(2);
    }

    @Test
    void aHookRunsOnTheConnectionOfItsCommand() {
        assumeTrue(System.getProperty("expected.jedis.version", "8").startsWith("8"), "Hooks came with Jedis 8");
        connect(2, config());
        client.set("key", "in the first database");
        CommandObject<String> get =
                new CommandObject<>(new CommandArguments(Protocol.Command.GET).key("key"), BuilderFactory.STRING);

        assertThat(client.executeCommand(get.withPreProcessHook(connection -> connection.select(1))))
                .isNull();

        assertThat(client.executeCommand(get)).isEqualTo("in the first database");
        assertThat(stats().busy()).isZero();
    }

    @Test
    void aConnectionClosedWhileItsReplyIsAwaitedIsNotLentAgain() {
        connect(2, config());
        Jedis first = pool.getResource();
        CompletableFuture<?> blocked = CompletableFuture.runAsync(() -> first.blpop(0, "nothing"));
        await().until(() -> SafeEncoder.encode((byte[]) client.sendCommand(Protocol.Command.INFO, "clients"))
                .contains("blocked_clients:1"));
        first.close();
        assertThat(blocked).failsWithin(Duration.ofSeconds(30));
        await().until(() -> blockingStats().closed(CloseReason.BROKEN) == 1);
        assertThat(echo("mine")).isEqualTo("mine");
    }

    @Test
    void aBorrowedJedisBehavesAsOneFromJedisPool() {
        connect(1, config().database(2));
        try (Jedis jedis = pool.getResource()) {
            assertThat(jedis.getDB()).isEqualTo(2);
            jedis.pipelined().set("sent on close", "1");
        }
        try (Jedis jedis = pool.getResource()) {
            jedis.watch("a");
            jedis.multi().set("dropped on close", "1");
        }
        assertThat(client.keys("*")).containsExactly("sent on close");
        assertThat(stats().opened()).isOne();

        Jedis moved = pool.getResource();
        moved.select(5);
        assertThat(moved.getDB()).isEqualTo(5);
        moved.close();
        moved.close();
        assertThatIllegalStateException().isThrownBy(() -> moved.get("a"));
        assertThat(client.get("sent on close")).isEqualTo("1");
    }

    @ParameterizedTest
    @EnumSource(names = {"RESP2", "RESP3"})
    void aBorrowedJedisReadsTheRepliesOfItsProtocol(RedisProtocol protocol) {
        connect(1, config().protocol(protocol));
        List<Tuple> scored = List.of(new Tuple("m", 1.5));
        try (Jedis jedis = pool.getResource()) {
            jedis.zadd("z", 1.5, "m");
            assertThat(jedis.zrangeWithScores("z", 0, -1)).isEqualTo(scored);
            Transaction transaction = jedis.multi();
            transaction.zrangeWithScores("z", 0, -1);
            assertThat(transaction.exec()).containsExactly(scored);
        }
    }

    /** Tracing libraries ask a connection for its address. */
    @Test
    void aBorrowedConnectionKnowsItsServer() throws ReflectiveOperationException {
        connect(1, config());
        Method address = Connection.class.getDeclaredMethod("getHostAndPort");
        address.setAccessible(true); // It is not public in Jedis 6.
        try (Connection connection = borrow()) {
            assertThat(address.invoke(connection)).hasToString(server.address());
        }
    }

    @Test
    void anExhaustedPoolThrowsWhatJedisUsersCatch() {
        connect(
                server.address(),
                PoolSettings.builder().maxActive(1).maxWait(Duration.ZERO).build(),
                config());
        try (Jedis held = pool.getResource()) {
            assertThatThrownBy(() -> client.get("a"))
                    .isInstanceOf(JedisConnectionException.class)
                    .hasCauseInstanceOf(PoolTimeoutException.class);
        }
    }

    @Test
    void theManualsExampleRuns() {
        String address = server.address();
        JedisClientConfig config =
                DefaultJedisClientConfig.builder().database(2).build();
        PoolSettings settings = PoolSettings.builder().maxActive(16).build();
        try (RedisPool redis = RedisPool.builder()
                .address(address)
                .clientConfig(config)
                .pool(settings)
                .build()) {
            redis.client().set("greeting", "hello"); // thread-safe

            try (Jedis jedis = redis.getResource()) { // as on a JedisPool
                jedis.append("greeting", ", world");
            }
        }

        try (RedisPool other =
                RedisPool.builder().address(address).clientConfig(config).build()) {
            other.client().close(); // leaves the pool open
            assertThat(other.client().get("greeting")).isEqualTo("hello, world");
        }
    }

    private Connection borrow() {
        return pool.provider().getConnection();
    }
}
