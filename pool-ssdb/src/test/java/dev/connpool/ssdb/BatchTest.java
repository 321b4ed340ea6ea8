package dev.connpool.ssdb;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Merged requests against scripted replies: those that SSDB gives when its disk fails, or another client writes. */
class BatchTest {
    private static final String NO_RANGE = "ok,,";
    private static final String ALL_BUT_7 = "ok,0,v,1,v,2,v,3,v,4,v,5,v,6,v,8,v,9,v";

    @Test
    void aValueThatCannotBeReadIsAnErrorAndNoMiss() throws IOException {
        assertThat(run(ten("get"), ALL_BUT_7, NO_RANGE, "error"))
                .containsExactly("v", "v", "v", "v", "v", "v", "v", "error", "v", "v");
    }

    @Test
    void aValueThatAppearsMeanwhileIsNotNewerThanTheReadsAfterIt() throws IOException {
        assertThat(run(ten("get"), ALL_BUT_7, NO_RANGE, "ok,new", "ok,new", "ok,new", "ok,new"))
                .endsWith("v", "new", "new", "new");
    }

    @Test
    void aWriteThatTheServerCallsOkWithMinusOneIsARefusalOfEach() throws IOException {
        assertThat(run(ten("set", "v"), NO_RANGE, "ok,-1")).hasSize(10).containsOnly("error");
        assertThat(new SsdbReply("multi_set", "", blocks("ok,-1")).isRefused()).isTrue();
        assertThat(new SsdbReply("ttl", "", blocks("ok,-1")).isRefused()).isFalse();
    }

    private static List<Request> ten(String command, Object... rest) {
        return IntStream.range(0, 10)
                .mapToObj(key -> Request.of(
                        command, Stream.concat(Stream.of(key), Stream.of(rest)).toArray()))
                .toList();
    }

    private static List<String> run(List<Request> requests, String... script) throws IOException {
        Queue<String> left = new ArrayDeque<>(List.of(script));
        List<List<byte[]>> replies = new Batch(requests)
                .runInOrder(
                        sent -> sent.stream().map(each -> blocks(left.remove())).toList());
        assertThat(left).isEmpty();
        return replies.stream()
                .map(blocks -> SsdbCodec.TEXT.decode(blocks.get(SsdbReply.isOk(blocks) ? 1 : 0)))
                .toList();
    }

    private static List<byte[]> blocks(String reply) {
        return Arrays.stream(reply.split(",", -1)).map(SsdbCodec.TEXT::encode).toList();
    }
}
