package dev.connpool.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.HeldLease;
import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.PoolSettings;
import dev.connpool.test.FaultProxy;
import dev.connpool.test.RedisDaemon;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.args.ClientPauseMode;
import redis.clients.jedis.args.UnblockType;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.util.SafeEncoder;

/** Calls that wait for data have connections of their own, and do not hold up a shutdown. */
class BlockingTest extends WithRedis {
    @BeforeEach
    void start() {
        server = RedisDaemon.start("--repl-diskless-sync-delay", "0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"client", "raw", "raw stream", "pipeline", "getResource", "getLazyResource"})
    void moreWorkersThanConnectionsAreWokenThroughTheSamePool(String route) {
        connect(1, config());
        List<Future<Object>> workers = IntStream.range(0, 5)
                .mapToObj(i -> inBackground(() -> pop(route)))
                .toList();
        awaitBlocked(5);
        assertThat(stats().busy()).isZero();
        client.rpush("jobs", "1", "2", "3", "4", "5");
        raw("XADD", "stream", "*", "job", "1");
        workers.forEach(worker -> assertThat(worker).succeedsWithin(PATIENCE).isNotNull());
        assertThat(blockingStats().busy()).isZero();
        assertThat(blockingStats().idle()).isEqualTo(5);
    }

    private Object pop(String route) throws ReflectiveOperationException {
        switch (route) {
            case "client" -> {
                return client.blpop(0, "jobs");
            }
            case "raw" -> {
                return raw("blpop", "jobs", "0");
            }
            case "raw stream" -> {
                return raw("XREAD", "block", "0", "STREAMS", "stream", "$");
            }
            case "pipeline" -> {
                try (var pipeline = pipelined()) {
                    var job = pipeline.blpop(0, "jobs");
                    pipeline.sync();
                    return job.get();
                }
            }
            default -> {
                try (Jedis jedis = route.equals("getResource") ? pool.getResource() : pool.getLazyResource()) {
                    jedis.incr("started");
                    return jedis.blpop(0, "jobs");
                }
            }
        }
    }

    @Test
    void anApplicationThatNeverBlocksHasNoConnectionForIt() {
        connect(builder(1)
                .pool(PoolSettings.builder().keepalive(Duration.ofMillis(20)).build()));
        try (Jedis admin = direct(server)) {
            await().until(() -> admin.info("commandstats").matches("(?s).*cmdstat_ping:calls=\\d\\d.*"));
        }
        assertThat(blockingStats().opened()).isZero();
    }

    @Test
    void aCallerThatDependsOnItsConnectionBlocksOnIt() {
        connect(2, config());
        try (Jedis selected = pool.getResource();
                Jedis identified = pool.getResource();
                Jedis admin = direct(server)) {
            selected.select(3);
            selected.rpush("jobs", "in 3");
            assertThat(selected.blpop(1, "jobs")).containsExactly("jobs", "in 3");

            long id = identified.clientId();
            Future<Object> worker = inBackground(() -> identified.blpop(0, "jobs"));
            awaitBlocked(1);
            assertThat(admin.clientUnblock(id, UnblockType.TIMEOUT)).isOne();
            assertThat(worker).succeedsWithin(PATIENCE).isNull();
        }
    }

    @Test
    void theirLimitIsNamedWhenItIsReachedAndOutlastsOtherChanges() {
        connect(builder(4).maxBlocking(1));
        Future<Object> unused = inBackground(() -> client.blpop(0, "jobs"));
        awaitBlocked(1);
        pool.reconfigure(PoolSettings.builder()
                .maxActive(8)
                .maxWait(Duration.ofMillis(50))
                .build());
        assertThatThrownBy(() -> client.blpop(0, "jobs"))
                .isInstanceOf(JedisConnectionException.class)
                .hasMessageContainingAll("redis-blocking", "max-blocking");
        assertThatThrownBy(() -> builder(1).maxBlocking(0))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageContaining("max-blocking must be from 1");
    }

    @Test
    void callsThatBeginAfterOthersWereEndedMayBlock() {
        connect(builder(4));
        // The replacements open while the old connections are being stopped, so it takes many rounds to meet one.
        for (int round = 0; round < 200; round++) {
            pool.endBlockingCalls();
            try (Jedis first = pool.getResource();
                    Jedis second = pool.getResource();
                    Jedis third = pool.getResource()) {
                for (Jedis jedis : List.of(first, second, third)) {
                    jedis.rpush("jobs", "1");
                    jedis.watch("other"); // Keeps it on this connection.
                    assertThat(jedis.blpop(0, "jobs")).containsExactly("jobs", "1");
                    jedis.unwatch();
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"close", "closeAsync", "suspend", "endBlockingCalls"})
    void theyEndAtOnceAndPopNothingAfterwards(String how) {
        connect(builder(2)
                .pool(PoolSettings.builder().drainTimeout(Duration.ofHours(1)).build()));
        JedisPubSub listener = new JedisPubSub() {};
        List<Future<Object>> calls = new ArrayList<>();
        calls.add(inBackground(() -> client.blpop(0, "jobs")));
        calls.add(inBackground(() -> {
            try (Jedis jedis = pool.getResource()) {
                jedis.select(0);
                return jedis.blpop(0, "jobs");
            }
        }));
        calls.add(subscribe(listener, "news"));
        awaitBlocked(2);
        await().until(listener::isSubscribed);

        Future<Object> stopped = inBackground(() -> {
            switch (how) {
                case "close" -> pool.close();
                case "closeAsync" -> pool.closeAsync().join();
                case "suspend" -> pool.suspend().join();
                default -> pool.endBlockingCalls();
            }
            return how;
        });
        assertThat(stopped).succeedsWithin(PATIENCE);
        calls.forEach(call -> assertThat(call)
                .failsWithin(PATIENCE)
                .withThrowableThat()
                .withCauseInstanceOf(JedisConnectionException.class));
        try (Jedis admin = direct(server)) {
            admin.rpush("jobs", "1");
            assertThat(admin.llen("jobs")).isOne();
        }
        if (!how.startsWith("close")) {
            assertThat(client.blpop(1, "jobs")).containsExactly("jobs", "1");
        }
    }

    @Test
    void aJobThatWasPoppedBeforeTheCloseArrivesAndCanBeFinished() {
        try (FaultProxy proxy = FaultProxy.to(server.host(), server.port());
                Jedis admin = direct(server)) {
            connect(builder(1).address(proxy.address()));
            Future<Object> worker = inBackground(() -> client.blpop(0, "jobs"));
            awaitBlocked(1);
            Jedis busy = pool.getResource();
            admin.rpush("others", "1");
            busy.blpop(0, "others");

            proxy.setRoundTrip(Duration.ofMillis(200));
            admin.rpush("jobs", "on its way");
            CompletableFuture<Void> closed = pool.closeAsync();
            assertThat(worker).succeedsWithin(PATIENCE).isEqualTo(List.of("jobs", "on its way"));
            assertThat(busy.incr("done")).isOne();
            busy.close();
            assertThat(closed).succeedsWithin(PATIENCE);
        }
    }

    @Test
    void aSilentServerDoesNotHoldUpTheClose() {
        try (FaultProxy proxy = FaultProxy.to(server.host(), server.port())) {
            connect(builder(1).address(proxy.address()));
            Future<Object> worker = inBackground(() -> client.blpop(0, "jobs"));
            awaitBlocked(1);
            proxy.blackHole();
            assertThat(pool.closeAsync(Duration.ofHours(1))).succeedsWithin(PATIENCE);
            assertThat(worker).failsWithin(PATIENCE);
        }
    }

    @Test
    void waitCoversAWriteThatWentOnAnotherConnection(@TempDir Path folder) {
        connect(2, config());
        try (RedisDaemon replica = replicaOf(server, folder);
                Jedis admin = direct(replica);
                Jedis jedis = pool.getLazyResource()) {
            jedis.set("a", "1");
            assertThat(jedis.waitReplicas(1, 20_000)).isOne();
            assertThat(admin.get("a")).isEqualTo("1");

            admin.clientPause(60_000, ClientPauseMode.WRITE); // It now applies and confirms nothing.
            jedis.set("a", "2");
            assertThat(jedis.waitReplicas(1, 200)).isZero();
        }
    }

    @Test
    void aLeaseTellsItsCommandButNoKey() {
        connect(1, config());
        Future<Object> unused = inBackground(() -> client.blpop(0, "secret-key"));
        awaitBlocked(1);
        try (Jedis idle = pool.getResource()) {
            assertThat(activities())
                    .satisfiesExactly(
                            held -> assertThat(held).startsWith("idle"),
                            blocked -> assertThat(blocked).isEqualTo("running \"BLPOP\""));
            idle.getConnection().sendCommand(() -> SafeEncoder.encode("GET secret-key"));
            assertThat(activities().get(0)).isEqualTo("running \"a command\"");
        }
    }

    private List<String> activities() {
        return pool.holders().stream().map(HeldLease::activity).toList();
    }

    private void awaitBlocked(int count) {
        try (Jedis admin = direct(server)) {
            await().atMost(PATIENCE).until(() -> admin.info("clients").contains("blocked_clients:" + count + "\r"));
        }
    }
}
