package dev.connpool.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.test.RedisDaemon;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.resps.Tuple;

/** The Jedis behind each of Spring Data's connections holds a connection only while it has state or an unread reply. */
class LazyResourceTest extends WithRedis {
    private Jedis jedis;

    @BeforeEach
    void start() {
        server = RedisDaemon.start();
        connect(1, config());
        jedis = pool.getLazyResource();
    }

    @Test
    void itHoldsNothingBetweenCommandsAndWorksAfterAClose() {
        jedis.set("a", "1");
        assertThat(jedis.ping()).isEqualTo("PONG");
        assertThatThrownBy(() -> jedis.lpop("a")).isInstanceOf(JedisDataException.class);
        assertThat(jedis.blpop(0.01, "nothing")).isNull();
        assertThat(stats().busy() + blockingStats().busy()).isZero();
        assertThat(jedis.isConnected()).isTrue();
        jedis.close();
        assertThat(jedis.isConnected()).isFalse();
        assertThat(jedis.get("a")).isEqualTo("1");
    }

    @Test
    void aPipelineAWatchAndATransactionHoldOneUntilTheyEnd() {
        Pipeline pipeline = jedis.pipelined();
        pipeline.incr("a");
        pipeline.incr("a");
        assertThat(stats().busy()).isOne();
        assertThat(pipeline.syncAndReturnAll()).containsExactly(1L, 2L);
        assertThat(stats().busy()).isZero();

        jedis.watch("a");
        assertThat(jedis.get("a")).isEqualTo("2");
        assertThat(stats().busy()).isOne();
        try (Jedis other = direct(server)) {
            other.incr("a");
        }
        Transaction transaction = jedis.multi();
        transaction.set("a", "lost update");
        assertThat(transaction.exec()).isNull();
        assertThat(stats().busy()).isZero();
        assertThat(stats().opened()).isOne();
    }

    @Test
    void aCloseThatDropsStateIsFinal() {
        jedis.select(3);
        jedis.set("a", "in 3");
        jedis.close();
        assertThatIllegalStateException().isThrownBy(() -> jedis.set("a", "meant for 3"));

        Jedis watching = pool.getLazyResource();
        watching.watch("a");
        watching.close();
        assertThatIllegalStateException().isThrownBy(watching::multi);
        assertThat(client.get("a")).isNull();
    }

    @Test
    void aLostConnectionFailsOnlyItsCommandUnlessItHadState() {
        jedis.set("a", "1");
        server.restart();
        await().ignoreException(JedisConnectionException.class).until(() -> jedis.get("a") == null);

        jedis.watch("a");
        server.restart();
        for (int i = 0; i < 2; i++) {
            assertThatThrownBy(() -> jedis.set("a", "unwatched")).isInstanceOf(JedisConnectionException.class);
        }
        jedis.close();
        assertThat(client.get("a")).isNull();
    }

    @Test
    void itReadsResp3() {
        DefaultJedisClientConfig.Builder resp3 = config().resp3();
        connect(1, resp3);
        Jedis lazy = pool.getLazyResource();
        lazy.zadd("z", 1.5, "m");
        assertThat(lazy.zrangeWithScores("z", 0, -1)).isEqualTo(List.of(new Tuple("m", 1.5)));
    }
}
