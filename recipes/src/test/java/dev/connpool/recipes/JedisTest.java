package dev.connpool.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.AbstractTransaction;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.SafeEncoder;

class JedisTest extends WithRedis {
    private ConnectionPool<TrackedConnection> pool;
    private RedisClient client;

    @AfterEach
    void close() {
        if (pool != null) {
            client.close();
            pool.close();
        }
    }

    @Test
    void commandsPipelinesTransactionsAndScansAllReuseOneConnection() {
        connect(1);
        client.set("a", "1");
        assertThatThrownBy(() -> client.lpop("a")).isInstanceOf(JedisDataException.class);
        try (Pipeline pipeline = client.pipelined()) {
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
        assertThat(pool.stats().busy()).isZero();
        assertThat(pool.stats().opened()).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT 3", "select 3", "MULTI", "WATCH a", "SUBSCRIBE news", "CLIENT SETNAME other"})
    void theNextBorrowerInheritsNoState(String command) {
        connect(1);
        client.set("a", "1");
        String[] words = command.split(" ", -1);
        try (Connection connection = borrow()) {
            CommandArguments arguments = new CommandArguments(() -> SafeEncoder.encode(words[0]));
            connection.executeCommand(arguments.addObjects(List.of(words).subList(1, words.length)));
        }
        assertThat(client.incr("a")).isEqualTo(2);
        assertThat(pool.stats().opened()).isEqualTo(2);
    }

    @Test
    void theNextBorrowerInheritsNoUnreadReplyOrTimeout() {
        connect(1);
        try (Connection connection = borrow()) {
            connection.sendCommand(Protocol.Command.ECHO, "for the first borrower");
        }
        assertThat(client.echo("mine")).isEqualTo("mine");

        try (Connection connection = borrow()) {
            connection.setSoTimeout(1);
        }
        try (Connection connection = borrow()) {
            assertThat(connection.getSoTimeout()).isEqualTo(Protocol.DEFAULT_TIMEOUT);
            connection.setSoTimeout(1);
            connection.sendCommand(Protocol.Command.BLPOP, "nothing", "0");
            assertThatThrownBy(connection::getOne).isInstanceOf(JedisConnectionException.class);
        }
        assertThat(client.echo("mine")).isEqualTo("mine");
    }

    @Test
    void aLateCloseOrCallCannotTouchTheNextBorrowersConnection() {
        connect(1);
        Connection first = borrow();
        first.close();
        try (Connection second = borrow()) {
            first.close();
            first.disconnect();
            assertThatIllegalStateException().isThrownBy(first::ping);
            assertThat(pool.tryAcquire()).isEmpty();
            assertThat(second.ping()).isTrue();
        }
    }

    @Test
    void subscribes() {
        connect(2);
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
        assertThat(pool.stats().busy()).isZero();
    }

    @Test
    void aClientBuiltWhileRedisIsDownWorksOnceItIsBack() throws IOException {
        redis.close();
        connect(1);
        redis.start();
        await().until(pool::isAvailable);
        client.hset("h", "f", "v");
        assertThat(client.hgetAll("h")).isEqualTo(Map.of("f", "v"));
    }

    private Connection borrow() {
        return new RedisProvider(pool).getConnection();
    }

    private void connect(int size) {
        HostAndPort address = redis.address();
        PoolSettings settings = PoolSettings.builder().maxActive(size).build();
        JedisClientConfig config =
                DefaultJedisClientConfig.builder().protocol(RedisProtocol.RESP3).build();
        pool = ConnectionPool.create("redis", new RedisConnections(address, config), settings);
        client = RedisClient.builder()
                .clientConfig(config)
                .connectionProvider(new RedisProvider(pool))
                .build();
    }
}
