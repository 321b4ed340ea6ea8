package dev.connpool.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.PoolSettings;
import dev.connpool.test.RedisDaemon;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.AbstractTransaction;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisBusyException;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/** A server that answers, but refuses something for the time being. */
class ServerStateTest extends WithRedis {
    private static final PoolSettings ALWAYS_VALIDATING =
            PoolSettings.builder().maxActive(1).validateAfter(Duration.ZERO).build();

    @Test
    void aServerWhoseSnapshotFailedServesReads(@TempDir Path folder) throws Exception {
        server = RedisDaemon.start("--dir", folder.toString(), "--save", "3600 1");
        try (Jedis admin = direct(server)) {
            admin.set("a", "1");
            Files.createDirectory(folder.resolve("dump.rdb"));
            admin.bgsave();
            await().until(() -> admin.info("persistence").contains("rdb_last_bgsave_status:err"));
            assertThatThrownBy(admin::ping).hasMessageStartingWith("MISCONF");
        }
        connect(server.address(), ALWAYS_VALIDATING, config());
        assertThat(client.get("a")).isEqualTo("1");
        assertThatThrownBy(() -> client.set("a", "2")).hasMessageStartingWith("MISCONF");
        assertThat(client.get("a")).isEqualTo("1");
        assertThat(stats().opened()).isOne();
    }

    @Test
    void aBusyScriptCanBeKilledThroughThePool() {
        server = RedisDaemon.start("--lua-time-limit", "10");
        try (Jedis looping = direct(server);
                Jedis admin = direct(server)) {
            Future<Object> script = inBackground(() -> looping.eval("while true do end"));
            await().untilAsserted(() -> assertThatThrownBy(admin::ping).isInstanceOf(JedisBusyException.class));
            connect(server.address(), ALWAYS_VALIDATING, config());
            assertThatThrownBy(() -> client.get("a")).isInstanceOf(JedisBusyException.class);
            raw("SCRIPT", "KILL");
            assertThat(script).failsWithin(PATIENCE);
        }
        assertThat(client.get("a")).isNull();
        assertThat(stats().opened()).isOne();
    }

    @Test
    void aServerWithoutPingIsAlive() {
        server = RedisDaemon.start("--rename-command", "PING", "");
        connect(server.address(), ALWAYS_VALIDATING, config());
        assertThat(client.incr("a")).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"command", "script", "transaction"})
    void oneRefusedWriteMovesEveryConnectionOffADemotedPrimary(String route, @TempDir Path folder) {
        server = RedisDaemon.start("--dir", folder.toString());
        // Stands for a host name that is pointed at the new primary.
        var named = new AtomicReference<>(HostAndPort.from(server.address()));
        connect(
                server.address(),
                PoolSettings.builder().initSize(4).build(),
                config().hostAndPortMapper(any -> named.get()));
        try (RedisDaemon promoted = RedisDaemon.start("--dir", folder.toString());
                Jedis admin = direct(server)) {
            admin.replicaof(promoted.host(), promoted.port());
            named.set(HostAndPort.from(promoted.address()));
            assertThatThrownBy(() -> write(route)).isInstanceOf(JedisDataException.class);

            List<Jedis> all = List.of(pool.getResource(), pool.getResource(), pool.getResource(), pool.getResource());
            all.forEach(jedis -> jedis.incr("n"));
            all.forEach(Jedis::close);
            assertThat(client.get("n")).isEqualTo("4");
        }
    }

    private void write(String route) {
        switch (route) {
            case "command" -> client.set("a", "1");
            case "script" -> client.eval("return redis.call('set', 'a', '1')");
            default -> {
                try (AbstractTransaction transaction = client.multi()) {
                    transaction.set("a", "1");
                    transaction.exec();
                }
            }
        }
    }

    @Test
    void aUserWhoIsCreatedAMomentLaterIsServedLongBeforeTheNextKeepalive() {
        server = RedisDaemon.start();
        connect(
                server.address(),
                PoolSettings.builder().keepalive(Duration.ofMinutes(10)).build(),
                config().user("shop").password("hunter2"));
        assertThatThrownBy(() -> client.get("a")).hasMessageContaining("WRONGPASS");
        try (Jedis admin = direct(server)) {
            admin.aclSetUser("shop", "on", ">hunter2", "~*", "+@all");
        }
        await().ignoreException(JedisConnectionException.class).until(() -> client.incr("a") == 1);
    }
}
