package dev.connpool.ssdb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PipelineContractTest extends ContractServer {
    @Test
    void answersEachCommandInOrder() {
        List<SsdbReply> replies = ssdb.pipeline()
                .set(key("a"), "1")
                .incr(key("a"), 2)
                .get(key("a"))
                .del(key("a"))
                .get(key("a"))
                .setx(key("b"), "2", Duration.ofHours(1))
                .hset(key("h"), "f", "v")
                .hget(key("h"), "f")
                .zset(key("z"), "m", 7)
                .zget(key("z"), "m")
                .qpushBack(key("q"), "item")
                .request("qpop", key("q"))
                .execute();
        assertThat(replies)
                .extracting(reply -> reply.text().orElse("miss"))
                .containsExactly("1", "3", "3", "1", "miss", "1", "1", "v", "1", "7", "1", "item");
        assertThat(ssdb.ttl(key("b"))).isPresent();
    }

    @Test
    void givesTheSameRepliesAsSingleCalls() {
        Random random = new Random(5);
        List<String> commands = List.of("get", "set", "del", "hget", "hset", "zget", "zset", "incr");
        SsdbPipeline<String, String> pipeline = ssdb.pipeline();
        List<String> expected = new ArrayList<>();
        for (int run = 0; run < 150; run++) {
            String command = commands.get(random.nextInt(commands.size()));
            for (int left = random.nextInt(run % 30 == 0 ? 300 : 8); left >= 0; left--) {
                boolean nested = command.matches("[hz].*");
                int name = random.nextInt(nested ? 2 : 12);
                List<Object> arguments = new ArrayList<>(List.of(key("single" + name)));
                if (nested) {
                    arguments.add("f" + random.nextInt(12));
                }
                if (command.endsWith("set")) {
                    arguments.add(random.nextInt(1000));
                }
                expected.add(describe(ssdb.request(command, arguments.toArray())));
                arguments.set(0, key("piped" + name));
                pipeline.request(command, arguments.toArray());
            }
        }
        assertThat(pipeline.execute())
                .extracting(PipelineContractTest::describe)
                .isEqualTo(expected);
        assertThat(pipeline.execute()).isEmpty();
    }

    @Test
    void aMissAmongManyReadsIsNotChangedByAWriteAfterIt() {
        for (boolean thenWrite : new boolean[] {false, true}) {
            SsdbPipeline<String, String> pipeline = ssdb.pipeline().set(key("a"), "1");
            for (int i = 0; i < 10; i++) {
                pipeline.get(key("a")).get(key("b"));
            }
            List<SsdbReply> replies = (thenWrite ? pipeline.set(key("b"), "2") : pipeline).execute();
            assertThat(replies.subList(1, 21))
                    .extracting(reply -> reply.text().orElse("-"))
                    .containsExactly("1-".repeat(10).split(""));
        }
    }

    @Test
    void aMultiKeyReadSeesTheWritesBeforeItAndNoneAfter() {
        List<SsdbReply> replies = ssdb.pipeline()
                .hset(key("h"), "a", "1")
                .request("multi_hget", key("h"), "b", "a")
                .request("multi_hexists", key("h"), "b", "a")
                .hset(key("h"), "b", "2")
                .request("multi_hget", key("h"), "c", "b", "d")
                .request("multi_hexists", key("h"), "c", "a")
                .execute();
        assertThat(replies)
                .extracting(PipelineContractTest::describe)
                .containsExactly("ok[1]", "ok[a, 1]", "ok[b, 0, a, 1]", "ok[1]", "ok[b, 2]", "ok[c, 0, a, 1]");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rangesIncludeBinaryMembersAtTheUpperBound(boolean storedEarlier) {
        String set = key("z");
        SsdbPipeline<String, String> pipeline =
                ssdb.pipeline().zset(set, "a", 4).request("zset", set, bytes("\u00ffid"), 10);
        if (storedEarlier) {
            pipeline.execute();
        }
        List<SsdbReply> replies = pipeline.request("zcount", set, 0, 10)
                .request("zsum", set, 0, 10)
                .request("zremrangebyscore", set, 0, 10)
                .request("zsize", set)
                .zset(set, "later", 10)
                .request("zcount", set, 0, 10)
                .execute();
        assertThat(replies.subList(storedEarlier ? 0 : 2, replies.size()))
                .extracting(SsdbReply::number)
                .containsExactly(2L, 14L, 2L, 0L, 1L, 1L);
    }

    @Test
    void doesNotDeadlockWhenBothDirectionsOverflowTheSocketBuffers() {
        byte[] value = new byte[256 << 10];
        SsdbPipeline<String, byte[]> pipeline = ssdb.bytes().pipeline();
        for (int i = 0; i < 120; i++) {
            Arrays.fill(value, (byte) i);
            pipeline.set(key("big"), value).get(key("big"));
        }
        List<SsdbReply> replies = pipeline.execute();
        for (int i = 0; i < 120; i++) {
            Arrays.fill(value, (byte) i);
            assertThat(replies.get(2 * i + 1).value(SsdbCodec.BYTES).orElseThrow())
                    .isEqualTo(value);
        }
    }

    @Test
    void reportsARefusalAfterRunningTheRest() {
        assertThatThrownBy(() -> withRefusal().execute())
                .isInstanceOf(SsdbException.class)
                .hasMessageContainingAll("not an integer", "command 2 of 3");
        assertThat(ssdb.get(key("b"))).hasValue("after");

        List<SsdbReply> replies = withRefusal().executeAllowingRefusals();
        assertThat(replies).extracting(SsdbReply::isRefused).containsExactly(false, true, false);
        assertThatThrownBy(replies.get(1)::number).hasMessageContaining("not an integer");
    }

    private SsdbPipeline<String, String> withRefusal() {
        return ssdb.pipeline().set(key("a"), "words").incr(key("a"), 1).set(key("b"), "after");
    }

    private static String describe(SsdbReply reply) {
        return reply.status() + reply.values(SsdbCodec.TEXT);
    }
}
