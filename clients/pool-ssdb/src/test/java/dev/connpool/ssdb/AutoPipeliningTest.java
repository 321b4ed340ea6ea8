package dev.connpool.ssdb;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.client.TestClock;
import dev.connpool.core.PoolClosedException;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolStats;
import dev.connpool.core.PoolTimeoutException;
import dev.connpool.ssdb.ScriptedServer.Received;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Shared connections, step by step: the test answers each request by hand, and time passes only when it says so. */
class AutoPipeliningTest {
    private final ScriptedServer server = new ScriptedServer();
    private final TestClock clock = new TestClock();
    private SsdbClient ssdb;

    AutoPipeliningTest() throws IOException {}

    @AfterEach
    void close() throws IOException {
        ssdb.close(Duration.ZERO);
        server.close();
    }

    @Test
    void callsShareABusyConnectionAndEachGetsItsOwnReply() throws Exception {
        Sent a = firstShared(1, pool -> pool);
        Sent b = send("get b", () -> ssdb.get("b").orElseThrow());
        Sent c = send("incr c 2", () -> ssdb.incr("c", 2));
        assertThat(List.of(b.request.socket(), c.request.socket())).containsOnly(a.request.socket());
        a.request.reply("1");
        assertThat(a.caller.result()).isEqualTo(1L);
        b.request.reply("bee");
        c.request.reply("3");
        assertThat(List.of(b.caller.result(), c.caller.result())).containsExactly("bee", 3L);
        await(() -> stats().busy() == 0);
        assertThat(stats().opened()).isOne();
    }

    @Test
    void anInterruptEndsOnlyItsOwnCall() throws Exception {
        Sent a = firstShared(1, pool -> pool);
        Sent b = send("get b", () -> ssdb.get("b").orElseThrow());
        a.caller.interrupt();
        assertThat(a.caller.result()).matches(AutoPipeliningTest::isOutcomeUnknown);
        assertThat(a.caller.keptInterrupt).isTrue();
        a.request.reply("1");
        b.request.reply("bee");
        assertThat(b.caller.result()).isEqualTo("bee");
    }

    @Test
    void eachCallHasItsOwnTimeoutAndAnAbandonedConnectionIsClosed() throws Exception {
        Sent a = firstShared(1, pool -> pool);
        clock.advance(ofMillis(2));
        Sent b = send("get b", () -> ssdb.get("b"));
        clock.advance(ofMillis(29_998));
        assertThat(a.caller.result()).matches(AutoPipeliningTest::isOutcomeUnknown);
        assertThat(b.caller.outcome).isNotDone();
        clock.advance(ofMillis(2));
        assertThat((Throwable) b.caller.result()).hasCauseInstanceOf(SocketTimeoutException.class);
        await(a.request.socket()::isClosed);
    }

    @Test
    void afterALostConnectionReadsAreSentAgainAndWritesAreNot() throws Exception {
        Sent a = firstShared(1, pool -> pool);
        Sent b = send("get b", () -> ssdb.get("b").orElseThrow());
        Sent c = send("incr c 1", () -> ssdb.incr("c", 1));
        a.request.socket().close();
        assertThat(List.of(a.caller.result(), c.caller.result())).allMatch(AutoPipeliningTest::isOutcomeUnknown);
        server.expect("get b").reply("bee");
        assertThat(b.caller.result()).isEqualTo("bee");
        send("get last", () -> ssdb.get("last"));
    }

    @Test
    void nothingIsAddedToAStuckConnectionAndWhatTimesOutUnsentIsNeverSent() throws Exception {
        Sent a = firstShared(1, pool -> pool);
        clock.advance(ofMillis(100));
        Caller b = waiting(2, () -> ssdb.incr("b", 1));
        clock.advance(ofSeconds(5));
        assertThat(b.result()).isInstanceOf(PoolTimeoutException.class);
        a.request.reply("1");
        assertThat(a.caller.result()).isEqualTo(1L);
        send("get last", () -> ssdb.get("last"));
    }

    @Test
    void theQueueKeepsToMaxWaiters() throws Exception {
        firstShared(1, pool -> pool.maxWaiters(1));
        clock.advance(ofMillis(100));
        Caller b = waiting(2, () -> ssdb.incr("b", 1));
        assertThat((Throwable) new Caller(() -> ssdb.incr("c", 1)).result())
                .isInstanceOf(PoolTimeoutException.class)
                .hasMessageContaining("max-waiters");
        assertThat(b.outcome).isNotDone();
    }

    @Test
    void aServerTooSlowToAnswerAQueueInTimeGetsOneCallAtATime() throws Exception {
        ssdb = client(1, pool -> pool.maxWait(ofSeconds(60))).build();
        Sent alone = send("get alone", () -> ssdb.get("alone"));
        waiting(1, () -> ssdb.incr("a", 1));
        Caller b = waiting(2, () -> ssdb.incr("b", 1));
        alone.caller.awaitingReply();
        clock.advance(ofSeconds(20));
        alone.request.reply("slow");
        server.expect("incr a 1");
        b.interrupt();
        assertThat((Throwable) b.result()).hasMessageContaining("while waiting for a connection");
    }

    @Test
    void aReusedArrayCannotChangeAQueuedCommand() throws Exception {
        ssdb = client(1, pool -> pool).build();
        Sent alone = send("get alone", () -> ssdb.get("alone"));
        byte[] key = {'k'};
        waiting(1, () -> ssdb.binary().get(key));
        Arrays.fill(key, (byte) 'x');
        alone.request.reply("");
        server.expect("get k");
    }

    @Test
    void aReadBehindALargeReplyMovesAndTheLargeValueIsReadAloneAfterwards() throws Exception {
        ssdb = client(2, pool -> pool).build();
        Sent other = send("get other", () -> ssdb.get("other"));
        Sent large = share("get large", () -> ssdb.get("large").orElseThrow().length());
        Sent small = send("get small", () -> ssdb.get("small").orElseThrow());
        assertThat(small.request.socket()).isSameAs(large.request.socket());
        large.request.send("2\nok\n100000\n");
        other.request.reply("");
        Received again = server.expect("get small");
        assertThat(again.socket()).isSameAs(other.request.socket());
        again.reply("quick");
        assertThat(small.caller.result()).isEqualTo("quick");
        large.request.send("x".repeat(100_000) + "\n\n2\nok\n4\nlate\n\n");
        assertThat(large.caller.result()).isEqualTo(100_000);

        await(() -> stats().busy() == 0);
        Sent shared = send("get other", () -> ssdb.get("other"));
        Sent first = share("get a", () -> ssdb.get("a"));
        waiting(2, () -> ssdb.get("large"));
        first.request.reply("");
        shared.request.reply("");
        server.expect("get large");
    }

    @ParameterizedTest
    @ValueSource(strings = {"incr n 1", "qpop q", "zrank z m"})
    void whatCannotBeMovedIsNeverQueuedBehindAValueOfUnknownSize(String command) throws Exception {
        ssdb = client(2, pool -> pool).build();
        Sent other = send("get other", () -> ssdb.get("other"));
        Sent unknown = share("get unknown", () -> ssdb.get("unknown"));
        String[] words = command.split(" ", -1);
        Caller next = waiting(
                2,
                () -> ssdb.request(words[0], (Object[]) Arrays.copyOfRange(words, 1, words.length))
                        .number());
        await(() -> stats().waiters() == 1);
        other.request.reply("");
        Received request = server.expect(command);
        assertThat(request.socket()).isSameAs(other.request.socket());
        request.reply("7");
        assertThat(next.result()).isEqualTo(7L);
        assertThat(unknown.caller.outcome).isNotDone();
    }

    @Test
    void aLongScanOrAnUnknownCommandWaitsForAConnectionOfItsOwn() throws Exception {
        Sent a = firstShared(1, pool -> pool);
        waiting(2, () -> ssdb.keys("", "").first(1000));
        waiting(3, () -> ssdb.request("compact"));
        assertThat(stats().waiters()).isEqualTo(2);
        a.request.reply("1");
        server.expect("keys   1000").send("2\nok\n\n");
        server.expect("compact");
    }

    @Test
    void oneSettingTurnsItOff() throws Exception {
        ssdb = client(1, pool -> pool).autoPipelining(false).build();
        send("get alone", () -> ssdb.get("alone"));
        waiting(1, () -> ssdb.get("a"));
        waiting(2, () -> ssdb.get("b"));
        assertThat(stats().waiters()).isEqualTo(2);
    }

    @Test
    void aSharedConnectionThatNeverIdlesIsStillEvicted() throws Exception {
        Sent a = firstShared(1, pool -> pool);
        Sent b = send("get b", () -> ssdb.get("b"));
        ssdb.evictAll();
        clock.advance(ofMillis(1));
        a.request.reply("1");
        a.caller.result();
        clock.advance(ofSeconds(1));
        waiting(2, () -> ssdb.get("c"));
        b.request.reply("");
        assertThat(server.expect("get c").socket()).isNotSameAs(a.request.socket());
    }

    @Test
    void closingLetsSentCallsFinishAndRefusesNewOnes() throws Exception {
        Sent a = firstShared(1, pool -> pool);
        CompletableFuture<Void> closed = ssdb.closeAsync();
        assertThatThrownBy(() -> ssdb.get("b")).isInstanceOf(PoolClosedException.class);
        assertThat(closed).isNotDone();
        a.request.reply("1");
        assertThat(a.caller.result()).isEqualTo(1L);
        closed.get(20, TimeUnit.SECONDS);
    }

    @Test
    void theEndOfADrainEndsASharedCallThatIsStuck() throws Exception {
        Sent a = firstShared(1, pool -> pool);
        ssdb.close(Duration.ZERO);
        assertThat(a.caller.result()).matches(AutoPipeliningTest::isOutcomeUnknown);
    }

    @Test
    void aRetryGetsOnlyWhatIsLeftOfTheNetworkTimeout() throws Exception {
        ssdb = client(1, pool -> pool).build();
        Sent read = send("get k", () -> ssdb.get("k"));
        clock.advance(ofSeconds(20));
        read.request.socket().close();
        server.expect("get k");
        read.caller.awaitingReply();
        clock.advance(ofSeconds(10));
        assertThat((Throwable) read.caller.result()).hasCauseInstanceOf(SocketTimeoutException.class);
    }

    /** Builds a client whose connections are all in use, one of them by a shared {@code incr}. */
    private Sent firstShared(int size, UnaryOperator<PoolSettings.Builder> settings) throws Exception {
        ssdb = client(size, settings).build();
        return share("incr a 1", () -> ssdb.incr("a", 1));
    }

    /** Takes the last free connection with one call, queues another, and lets that one have the connection. */
    private Sent share(String text, Callable<?> call) throws Exception {
        Sent alone = send("get alone", () -> ssdb.get("alone"));
        Caller caller = waiting(1, call);
        await(() -> stats().waiters() == 1);
        alone.request.reply("");
        alone.caller.result();
        return new Sent(caller, server.expect(text));
    }

    private Sent send(String text, Callable<?> call) throws InterruptedException {
        return new Sent(new Caller(call), server.expect(text));
    }

    private Caller waiting(int inAll, Callable<?> call) {
        Caller caller = new Caller(call);
        await(() -> clock.parked() == inAll);
        return caller;
    }

    private SsdbClient.Builder client(int size, UnaryOperator<PoolSettings.Builder> settings) {
        PoolSettings.Builder pool = PoolSettings.builder().initSize(size).maxActive(size);
        return SsdbClient.builder()
                .address(server.address())
                .scheduler(clock)
                .pool(settings.apply(pool).build());
    }

    private PoolStats stats() {
        return ssdb.pools().get(0).stats();
    }

    private static void await(Callable<Boolean> condition) {
        Awaitility.await().pollInterval(ofMillis(2)).until(condition);
    }

    private static boolean isOutcomeUnknown(Object outcome) {
        return outcome instanceof SsdbException e && e.isOutcomeUnknown();
    }

    private record Sent(Caller caller, Received request) {}
}
