package dev.connpool.ssdb;

import static dev.connpool.test.FaultProxy.Direction.TO_CLIENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolException;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.ServerAddress;
import dev.connpool.test.EmbeddedSsdb;
import dev.connpool.test.FaultProxy;
import dev.connpool.test.FaultProxy.Fault;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Each test holds the only connection while callers line up, and then lets it go. */
class CombinerTest {
    private static final Duration LONG = Duration.ofSeconds(30);

    private record Caller(Thread thread, FutureTask<String> result) {
        String answer() throws Exception {
            return result.get();
        }
    }

    private final EmbeddedSsdb server = EmbeddedSsdb.open();
    private final FaultProxy proxy = FaultProxy.to("127.0.0.1", server.port());
    private final SsdbClient direct =
            SsdbClient.builder().address(server.address()).build();
    private final ConnectionPool<SsdbConnection> pool = ConnectionPool.create(
            "combined",
            new SsdbConnectionFactory(new ServerAddress("127.0.0.1", proxy.port()), "", LONG, LONG),
            PoolSettings.builder()
                    .maxActive(1)
                    .maxWait(LONG.multipliedBy(2))
                    .validateAfter(LONG)
                    .build());
    private final Lease<SsdbConnection> held = pool.acquire();
    private Combiner combiner = new Combiner(new Exchanger(pool), LONG);

    @AfterEach
    void close() {
        pool.close(Duration.ZERO);
        direct.close();
        proxy.close();
        server.close();
    }

    @Test
    void waitingReadsShareOneRequestAndAMissIsConfirmed() throws Exception {
        direct.pipeline().set("a", "1").set("b", "2").execute();
        List<Caller> callers = List.of(call("get", "b"), call("get", "x"), call("get", "a"), call("get", "b"));
        held.close();
        assertThat(callers).extracting(Caller::answer).containsExactly("2", "miss", "1", "2");
        assertThat(List.of("multi_get", "get")).extracting(server::received).containsExactly(1L, 1L);
    }

    @Test
    void aKeyOutsideTheServersRangeIsRefusedAsItIsAlone() throws Exception {
        direct.pipeline()
                .set("a", "1")
                .set("z", "2")
                .request("set_kv_range", "", "m")
                .execute();
        List<Caller> callers = List.of(call("get", "a"), call("get", "z"));
        held.close();
        assertThat(callers.get(0).answer()).isEqualTo("1");
        assertThatThrownBy(callers.get(1)::answer).cause().hasMessageContaining("out_of_range");
    }

    @Test
    void aLargeValueIsDownloadedOnlyByWhoeverAskedForIt() throws Exception {
        String large = "x".repeat(Combiner.MAX_REPLY_BYTES);
        direct.pipeline().set("a", "1").set("large", large).execute();
        List<Caller> callers = List.of(call("get", "a"), call("get", "large"));
        held.close();
        assertThat(callers.get(0).answer()).isEqualTo("1");
        assertThat(callers.get(1).answer()).hasSameSizeAs(large);
        assertThat(server.received("get")).isEqualTo(2);
        assertThat(combiner.isWorthTrying()).isFalse();
    }

    @Test
    void anInterruptEndsTheLeadersCallAndNoOther() throws Exception {
        List<Caller> callers = sentAndUnanswered();
        callers.get(0).thread.interrupt();
        assertThatThrownBy(callers.get(0)::answer).hasRootCauseInstanceOf(InterruptedIOException.class);
        proxy.heal();
        assertThat(callers.get(1).answer()).isEqualTo("2");
    }

    @Test
    void anInterruptEndsAFollowersCallAndNoOther() throws Exception {
        List<Caller> callers = sentAndUnanswered();
        callers.get(1).thread.interrupt();
        assertThatThrownBy(callers.get(1)::answer).hasCauseInstanceOf(PoolException.class);
        proxy.heal();
        assertThat(callers.get(0).answer()).isEqualTo("1");
    }

    @Test
    void behindASlowCallEveryoneSoonWaitsInThePoolAndIsSentOnce() {
        combiner = new Combiner(new Exchanger(pool), Combiner.PATIENCE);
        List<Caller> callers = List.of(call("get", "a"), call("get", "b"), call("get", "c"));
        await().until(() -> pool.stats().waiters() == 3);
        held.close();
        assertThat(callers).extracting(Caller::answer).containsOnly("miss");
        assertThat(List.of("multi_get", "get")).extracting(server::received).containsExactly(0L, 3L);
    }

    @Test
    void aPoolThatShedsLoadCombinesNothing() {
        assertThat(Combiner.suits(PoolSettings.builder().build())).isTrue();
        assertThat(Combiner.suits(PoolSettings.builder().maxWaiters(3).build())).isFalse();
        assertThat(Combiner.suits(PoolSettings.builder().maxWait(Duration.ZERO).build()))
                .isFalse();
    }

    private List<Caller> sentAndUnanswered() {
        direct.pipeline().set("a", "1").set("b", "2").execute();
        List<Caller> callers = List.of(call("get", "a"), call("get", "b"));
        proxy.after(TO_CLIENT, 0, Fault.BLACK_HOLE);
        held.close();
        await().until(() -> server.received("multi_get") == 1);
        return callers;
    }

    private Caller call(String command, Object... arguments) {
        FutureTask<String> result = new FutureTask<>(
                () -> combiner.send(Request.of(command, arguments)).text().orElse("miss"));
        Thread thread = new Thread(result);
        thread.start();
        await().pollInterval(Duration.ofMillis(1)).until(() -> thread.getState() == Thread.State.TIMED_WAITING);
        return new Caller(thread, result);
    }
}
