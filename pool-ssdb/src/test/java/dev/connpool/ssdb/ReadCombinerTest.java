package dev.connpool.ssdb;

import static dev.connpool.test.FaultProxy.Direction.TO_CLIENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.PoolException;
import dev.connpool.core.PoolSettings;
import dev.connpool.test.FaultProxy.Fault;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReadCombinerTest extends CombinerFixture {
    ReadCombinerTest() {
        combiner = new ReadCombiner(new Exchanger(pool), LONG);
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
        String large = "x".repeat(ReadCombiner.MAX_REPLY_BYTES);
        direct.pipeline().set("a", "1").set("large", large).execute();
        List<Caller> callers = List.of(call("get", "a"), call("get", "large"));
        held.close();
        assertThat(callers.get(0).answer()).isEqualTo("1");
        assertThat(callers.get(1).answer()).hasSameSizeAs(large);
        assertThat(server.received("get")).isEqualTo(2);
        assertThat(combiner.takes(Request.of("get", new Object[] {"a"}), 100)).isFalse();
    }

    @Test
    void anInterruptEndsTheLeadersCallAndNoOther() throws Exception {
        List<Caller> callers = sentAndUnanswered();
        callers.get(0).thread().interrupt();
        assertThatThrownBy(callers.get(0)::answer).hasRootCauseInstanceOf(InterruptedIOException.class);
        proxy.heal();
        assertThat(callers.get(1).answer()).isEqualTo("2");
    }

    @Test
    void anInterruptEndsAFollowersCallAndNoOther() throws Exception {
        List<Caller> callers = sentAndUnanswered();
        callers.get(1).thread().interrupt();
        assertThatThrownBy(callers.get(1)::answer).hasCauseInstanceOf(PoolException.class);
        proxy.heal();
        assertThat(callers.get(0).answer()).isEqualTo("1");
    }

    @Test
    void behindASlowCallEveryoneSoonWaitsInThePoolAndIsSentOnce() {
        combiner = new ReadCombiner(new Exchanger(pool), Combiner.PATIENCE);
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
}
