package dev.connpool.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolSettings;
import dev.connpool.test.RedisDaemon;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/** The pool follows the primary that real sentinels name. */
class SentinelTest extends WithRedis {
    @TempDir
    Path folder;

    private final List<RedisDaemon> sentinels = new ArrayList<>();
    private final Queue<String> heard = new ConcurrentLinkedQueue<>();
    private final Logger log = Logger.getLogger("dev.connpool.redis");
    private RedisDaemon replica;

    private final JedisPubSub listener = new JedisPubSub() {
        @Override
        public void onMessage(String channel, String message) {
            heard.add(channel + ":" + message);
        }

        @Override
        public void onPMessage(String pattern, String channel, String message) {
            heard.add(pattern + ":" + message);
        }
    };

    @AfterEach
    void stopSentinels() {
        log.setFilter(null);
        sentinels.forEach(RedisDaemon::close);
        if (replica != null) {
            replica.close();
        }
    }

    @Test
    void writesAndSubscriptionsMoveWhenThePrimaryAndASentinelAreKilled() {
        startGroup(3);
        connect(following());
        client.set("a", "before");
        Future<Object> subscription = subscribe(listener, "news", "dropped");
        await().until(() -> listener.getSubscribedChannels() == 2);
        listener.psubscribe("sport.*");
        listener.unsubscribe("dropped");
        await().until(() -> client.publish("dropped", "") == 0);
        assertThat(raw("WAIT", "1", "20000")).isEqualTo(1L);

        sentinels.get(0).close();
        server.close();
        await().atMost(PATIENCE)
                .ignoreException(JedisConnectionException.class)
                .until(() -> client.set("b", "after") != null);
        assertThat(pool.address()).hasToString(replica.address());
        assertThat(client.mget("a", "b")).containsExactly("before", "after");

        await().ignoreException(JedisConnectionException.class)
                .until(() -> client.publish("sport.ski", "won") == 1 && client.publish("news", "moved") == 1);
        await().until(() -> heard.containsAll(List.of("sport.*:won", "news:moved")));
        assertThat(client.publish("dropped", "")).isZero();
        pool.close();
        assertThat(subscription)
                .failsWithin(PATIENCE)
                .withThrowableThat()
                .withCauseInstanceOf(JedisConnectionException.class);
    }

    @Test
    void aPrimaryThatIsReplacedWhileItRunsGetsNoMoreWrites() {
        startGroup(1);
        connect(following());
        Future<Object> subscription = subscribe(listener, "news");
        await().until(listener::isSubscribed);
        try (Jedis held = pool.getResource();
                Jedis sentinel = direct(sentinels.get(0));
                Jedis old = direct(server)) {
            CompletableFuture<Boolean> isOpenWhenLogged = new CompletableFuture<>();
            log.setFilter(entry -> {
                isOpenWhenLogged.complete(held.isConnected());
                return true;
            });
            await().ignoreException(JedisDataException.class)
                    .until(() -> sentinel.sentinelFailover("main").equals("OK"));
            assertThat(isOpenWhenLogged).succeedsWithin(PATIENCE).isEqualTo(false);
            assertThatThrownBy(() -> held.set("lost", "1")).isInstanceOf(JedisConnectionException.class);
            assertThat(old.exists("lost")).isFalse();
        }
        try (Jedis promoted = direct(replica)) {
            client.set("a", "1");
            assertThat(promoted.get("a")).isEqualTo("1");
            await().until(() -> promoted.publish("news", "moved") == 1);
        }
        await().until(() -> heard.contains("news:moved"));
        listener.unsubscribe();
        assertThat(subscription).succeedsWithin(PATIENCE);
        assertThat(blockingStats().busy()).isZero();
    }

    @Test
    void aSubscriberCanLeaveWhileThereIsNoPrimary() {
        server = RedisDaemon.start();
        sentinels.add(RedisDaemon.startSentinel(folder, "main", server, 1));
        connect(following()
                .pool(PoolSettings.builder().maxWait(Duration.ofMillis(200)).build()));
        Future<Object> subscription = subscribe(listener, "news");
        await().until(listener::isSubscribed);
        server.close();
        await().until(() -> blockingStats().busy() == 0);
        listener.unsubscribe();
        assertThat(subscription)
                .failsWithin(PATIENCE)
                .withThrowableThat()
                .withCauseInstanceOf(JedisConnectionException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"suspend", "endBlockingCalls"})
    void aSubscriptionThatIsEndedOnPurposeIsNotRenewed(String how) {
        server = RedisDaemon.start();
        sentinels.add(RedisDaemon.startSentinel(folder, "main", server, 1));
        connect(following());
        Future<Object> subscription = subscribe(listener, "news");
        await().until(listener::isSubscribed);
        if (how.equals("suspend")) {
            pool.suspend().join();
        } else {
            pool.endBlockingCalls();
        }
        assertThat(subscription)
                .failsWithin(PATIENCE)
                .withThrowableThat()
                .withCauseInstanceOf(JedisConnectionException.class);
        assertThat(blockingStats().busy()).isZero();
    }

    @Test
    void aReplicaThatASentinelStillCallsThePrimaryIsNotUsed() {
        server = RedisDaemon.start("--repl-diskless-sync-delay", "0");
        replica = replicaOf(server, folder);
        sentinels.add(RedisDaemon.startSentinel(folder, "main", replica, 2));
        connect(following()
                .pool(PoolSettings.builder().maxWait(Duration.ofMillis(200)).build()));
        assertThatThrownBy(() -> client.get("a")).hasMessageContaining(replica.address() + " is not the primary");
    }

    @Test
    void sentinelsHaveALoginOfTheirOwnAndMistakesAreNamed() {
        server = RedisDaemon.start(
                "--requirepass", "other", "--user", "shop", "on", ">hunter2", "~*", "+@all", "-@dangerous");
        sentinels.add(RedisDaemon.startSentinel(
                folder,
                "main",
                server,
                1,
                "sentinel auth-pass main other",
                "user default off",
                "user watcher on >swordfish &* +@all"));
        var shop = config().user("shop").password("hunter2").database(3).build();
        connect(following().clientConfig(shop).sentinelLogin("watcher", "swordfish"));
        try (Jedis jedis = pool.getResource()) {
            assertThat(jedis.clientInfo()).contains(" user=shop ", " db=3 ");
        }

        connect(following().clientConfig(shop));
        assertThatThrownBy(() -> client.get("a")).hasMessageContainingAll("sentinels", "NOAUTH");
        connect(following().sentinelLogin("watcher", "hunter2"));
        assertThatThrownBy(() -> client.get("a"))
                .hasMessageContainingAll("sentinels", "WRONGPASS")
                .hasMessageNotContaining("hunter2");
        connect(builder(1)
                .sentinels("mian", List.of(sentinels.get(0).address()))
                .sentinelLogin("watcher", "swordfish"));
        assertThatThrownBy(() -> client.get("a")).hasMessageContaining("monitors no primary called 'mian'");
        assertThatThrownBy(() -> builder(1).sentinels("main", List.of())).isInstanceOf(InvalidSettingException.class);
        assertThatThrownBy(() -> builder(1).sentinels(" ", List.of("a"))).isInstanceOf(InvalidSettingException.class);
    }

    @Test
    void thePrimaryIsServedWithoutTheSentinelsAndASuspendedPoolLetsGoOfThem() {
        server = RedisDaemon.start();
        sentinels.add(RedisDaemon.startSentinel(folder, "main", server, 1));
        connect(following());
        try (Jedis sentinel = direct(sentinels.get(0))) {
            await().until(() -> sentinel.clientList().contains("cmd=subscribe"));
            pool.suspend().join();
            await().until(() -> sentinel.clientList().lines().count() == 1);
            pool.resume().join();
            await().until(() -> sentinel.clientList().contains("cmd=subscribe"));
        }
        sentinels.get(0).close();
        pool.evictAll();
        assertThat(client.incr("a")).isOne();
        pool.close();
        await().until(() -> Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().endsWith(sentinels.get(0).address())));
    }

    private void startGroup(int count) {
        server = RedisDaemon.start("--repl-diskless-sync-delay", "0");
        replica = replicaOf(server, folder);
        for (int i = 0; i < count; i++) {
            sentinels.add(RedisDaemon.startSentinel(folder, "main", server, count / 2 + 1));
        }
        for (RedisDaemon each : sentinels) {
            try (Jedis sentinel = direct(each)) {
                await().atMost(PATIENCE).until(() -> sentinel.info("sentinel").contains("slaves=1,sentinels=" + count));
            }
        }
    }

    private RedisPool.Builder following() {
        return builder(4)
                .sentinels("main", sentinels.stream().map(RedisDaemon::address).toList());
    }
}
