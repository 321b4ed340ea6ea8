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
    void waitingWritesShareOneRequestEvenAcrossARestart() {
        List<Caller> callers = List.of(call("set", "a", "1"), call("set", "b", "2"));
        proxy.dropConnections();
        held.close();
        assertThat(callers).extracting(Caller::answer).containsExactly("1", "1");
        assertThat(direct.multiGet(List.of("a", "b")).values()).containsExactly("1", "2");
        assertThat(List.of("multi_set", "set")).extracting(server::received).containsExactly(1L, 0L);
    }

    @Test
    void aLostReplyIsUnknownToEveryWriterAndSentByNone() {
        List<Caller> callers = List.of(call("set", "a", "1"), call("set", "b", "2"));
        proxy.after(TO_CLIENT, 0, Fault.RESET);
        held.close();
        for (Caller caller : callers) {
            assertThatThrownBy(caller::answer)
                    .cause()
                    .isInstanceOfSatisfying(
                            SsdbException.class,
                            e -> assertThat(e.isOutcomeUnknown()).isTrue());
        }
        assertThat(List.of("multi_set", "set")).extracting(server::received).containsExactly(1L, 0L);
    }

    @Test
    void anInterruptOfTheLeaderFailsNobody() {
        List<Caller> callers = List.of(call("set", "a", "1"), call("set", "b", "2"));
        proxy.after(TO_CLIENT, 0, Fault.BLACK_HOLE);
        held.close();
        await().until(() -> server.received("multi_set") == 1);
        Thread leader = callers.get(0).thread;
        leader.interrupt();
        await().until(() -> !leader.isInterrupted() || !leader.isAlive());
        proxy.heal();
        assertThat(callers).extracting(Caller::answer).containsExactly("1, interrupted", "1");
    }

    @Test
    void aCallerThatLeavesIsNotSent() throws Exception {
        Caller leader = call("set", "a", "1");
        Caller leaving = call("set", "b", "2");
        leaving.thread.interrupt();
        assertThatThrownBy(leaving::answer).hasCauseInstanceOf(PoolException.class);
        held.close();
        assertThat(leader.answer()).isEqualTo("1");
        assertThat(direct.exists("b")).isFalse();
    }

    @Test
    void behindASlowCallEveryoneSoonWaitsInThePoolAndIsSentOnce() {
        combiner = new Combiner(new Exchanger(pool), Combiner.PATIENCE);
        List<Caller> callers = List.of(call("set", "a", "1"), call("set", "b", "2"), call("set", "c", "3"));
        await().until(() -> pool.stats().waiters() == 3);
        held.close();
        assertThat(callers).extracting(Caller::answer).containsOnly("1");
        assertThat(List.of("multi_set", "set")).extracting(server::received).containsExactly(0L, 3L);
    }

    @Test
    void aPoolThatShedsLoadCombinesNothing() {
        assertThat(Combiner.suits(PoolSettings.builder().build())).isTrue();
        assertThat(Combiner.suits(PoolSettings.builder().maxWaiters(3).build())).isFalse();
        assertThat(Combiner.suits(PoolSettings.builder().maxWait(Duration.ZERO).build()))
                .isFalse();
    }

    @Test
    void aMergedWriteThatTheServerCallsOkWithMinusOneIsARefusalOfEach() {
        Request set = Request.of("set", new Object[] {"k", "v"});
        List<byte[]> failed = List.of(SsdbReply.OK, SsdbCodec.TEXT.encode("-1"));
        assertThat(Batch.inOrder(List.of(set, set)).split(List.of(failed), ""))
                .hasSize(2)
                .allMatch(SsdbReply::isRefused);
        assertThat(new SsdbReply("multi_set", "", failed).isRefused()).isTrue();
        assertThat(new SsdbReply("ttl", "", failed).isRefused()).isFalse();
    }

    private Caller call(String command, Object... arguments) {
        FutureTask<String> result = new FutureTask<>(() -> {
            String answer = combiner.send(Request.of(command, arguments)).text().orElse("miss");
            return answer + (Thread.interrupted() ? ", interrupted" : "");
        });
        Thread thread = new Thread(result);
        thread.start();
        await().pollInterval(Duration.ofMillis(1)).until(() -> thread.getState() == Thread.State.TIMED_WAITING);
        return new Caller(thread, result);
    }
}
