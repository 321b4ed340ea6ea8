package dev.connpool.ssdb;

import static dev.connpool.test.FaultProxy.Direction.TO_CLIENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.PoolException;
import dev.connpool.test.FaultProxy.Fault;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WriteCombinerTest extends CombinerFixture {
    WriteCombinerTest() {
        combiner = new WriteCombiner(new Exchanger(pool), LONG, false);
    }

    @Test
    void waitingWritesShareOneBorrowAndEachGetsItsOwnReply() {
        direct.set("text", "no number");
        List<Caller> callers = List.of(
                call("incr", "n", 5),
                call("hset", "h", "f", "v"),
                call("incr", "text", 1),
                call("hset", "h", "f", "w"));
        held.close();
        assertThat(List.of(callers.get(0), callers.get(1), callers.get(3)))
                .extracting(Caller::answer)
                .containsExactly("5", "1", "0");
        assertThatThrownBy(callers.get(2)::answer).cause().hasMessageContaining("refused");
        assertThat(pool.stats().borrows()).isEqualTo(2);
    }

    @Test
    void waitingSetsAreMerged() {
        combiner = new WriteCombiner(new Exchanger(pool), LONG, true);
        List<Caller> callers =
                IntStream.range(0, 10).mapToObj(i -> call("set", "k" + i, i)).toList();
        held.close();
        assertThat(callers).extracting(Caller::answer).containsOnly("1");
        assertThat(List.of("multi_set", "set")).extracting(server::received).containsExactly(1L, 0L);
        assertThat(direct.get("k7")).hasValue("7");
    }

    @Test
    void whenTheRepliesAreLostEveryoneIsToldAndNothingIsSentAgain() {
        List<Caller> callers = sentAndUnanswered();
        proxy.reset();
        proxy.heal();
        for (Caller caller : callers) {
            assertThatThrownBy(caller::answer)
                    .cause()
                    .isInstanceOfSatisfying(
                            SsdbException.class,
                            e -> assertThat(e.isOutcomeUnknown()).isTrue())
                    .hasCauseInstanceOf(IOException.class);
        }
        assertThat(direct.get("n")).hasValue("11");
    }

    @Test
    void aWriteOnItsWayOutlastsAnInterruptAndKeepsTheFlag() {
        List<Caller> callers = sentAndUnanswered();
        callers.forEach(caller -> caller.thread().interrupt());
        await().until(() -> callers.get(1).thread().getState() == Thread.State.WAITING);
        proxy.heal();
        assertThat(callers).extracting(Caller::answer).containsExactly("1, interrupted", "11, interrupted");
    }

    @Test
    void aFollowerWhoLeavesInTimeIsNotSent() throws Exception {
        List<Caller> callers = List.of(call("incr", "n", 1), call("incr", "n", 10), call("incr", "n", 100));
        callers.get(1).thread().interrupt();
        assertThatThrownBy(callers.get(1)::answer).hasCauseInstanceOf(PoolException.class);
        held.close();
        assertThat(callers.get(2).answer()).isEqualTo("101");
    }

    @Test
    void whenTheLeaderLeavesTheOthersSendTheirOwn() throws Exception {
        List<Caller> callers = List.of(call("incr", "n", 1), call("incr", "n", 10));
        callers.get(0).thread().interrupt();
        assertThatThrownBy(callers.get(0)::answer).hasCauseInstanceOf(PoolException.class);
        held.close();
        assertThat(callers.get(1).answer()).isEqualTo("10");
    }

    @Test
    void aFollowerOutOfPatienceIsSentOnce() {
        combiner = new WriteCombiner(new Exchanger(pool), Combiner.PATIENCE, false);
        List<Caller> callers = List.of(call("incr", "n", 1), call("incr", "n", 1), call("incr", "n", 1));
        await().until(() -> pool.stats().waiters() == 3);
        held.close();
        assertThat(callers).extracting(Caller::answer).containsExactlyInAnyOrder("1", "2", "3");
    }

    @Test
    void aConnectionThatARestartClosedIsReplacedBeforeAnythingIsSent() {
        List<Caller> callers = List.of(call("incr", "n", 1), call("incr", "n", 10));
        proxy.reset();
        await().until(() -> held.get().isStale());
        held.close();
        assertThat(callers).extracting(Caller::answer).containsExactly("1", "11");
    }

    @Test
    void aLargeWriteGoesAloneAndSoDoesASetInASmallCrowd() {
        combiner = new WriteCombiner(new Exchanger(pool), LONG, true);
        Request small = Request.of("set", new Object[] {"k", "v"});
        Request large = Request.of("set", new Object[] {"k", new byte[WriteCombiner.MAX_REQUEST_BYTES]});
        assertThat(combiner.takes(small, 100)).isTrue();
        assertThat(combiner.takes(large, 100)).isFalse();
        assertThat(combiner.takes(small, 12)).isFalse();
    }

    private List<Caller> sentAndUnanswered() {
        List<Caller> callers = List.of(call("incr", "n", 1), call("incr", "n", 10));
        proxy.after(TO_CLIENT, 0, Fault.BLACK_HOLE);
        held.close();
        await().until(() -> direct.get("n").equals(Optional.of("11")));
        return callers;
    }
}
