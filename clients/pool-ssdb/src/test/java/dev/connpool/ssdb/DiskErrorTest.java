package dev.connpool.ssdb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.ssdb.internal.protocol.Request;
import dev.connpool.ssdb.internal.protocol.RequestChannel;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** The {@code multi_} commands against scripted replies: those that SSDB gives when its disk fails. */
class DiskErrorTest {
    @Test
    void aValueThatCannotBeReadIsAnErrorAndNoMiss() throws IOException {
        assertThat(ask("multi_get,a,b", "ok,a,1", "error", "ok,1", "error")).isEqualTo("error");
        assertThat(ask("multi_zget,z,a", "ok", "error")).isEqualTo("error");
        assertThat(ask("multi_hexists,h,a,b", "ok,a,1,b,0", "error", "ok,1", "error"))
                .isEqualTo("error");
    }

    @Test
    void aValueThatIsReadAtTheSecondTryIsReturned() throws IOException {
        assertThat(ask("multi_hget,h,a,b,c", "ok,c,3", "ok,1", "not_found", "ok,1", "not_found", "ok,3"))
                .isEqualTo("ok,a,1,c,3");
    }

    @Test
    void aReplyThatListsAKeyOutOfPlaceIsNeverReturned() throws IOException {
        assertThat(ask("multi_get,a,b", "ok,b,2,a,1", "not_found", "not_found")).isEqualTo("ok");
    }

    @Test
    void aCountOfMinusOneIsARefusal() {
        assertThat(isRefused("multi_set", "ok,-1")).isTrue();
        assertThat(isRefused("multi_hsize", "ok,a,2,b,-1")).isTrue();
        assertThat(isRefused("multi_zsize", "ok,-1,2")).isFalse();
        assertThat(isRefused("ttl", "ok,-1")).isFalse();
    }

    private static boolean isRefused(String command, String reply) {
        return new SsdbReply(command, "", blocks(reply)).isRefused();
    }

    private static String ask(String request, String... script) throws IOException {
        Queue<String> left = new ArrayDeque<>(List.of(script));
        String[] parts = request.split(",", 2);
        RequestChannel channel =
                sent -> sent.stream().map(each -> blocks(left.remove())).toList();
        List<byte[]> reply = channel.ask(Request.trusted(parts[0], blocks(parts[1])));
        assertThat(left).isEmpty();
        return reply.stream().map(SsdbCodec.TEXT::decode).collect(Collectors.joining(","));
    }

    private static List<byte[]> blocks(String commaSeparated) {
        return Arrays.stream(commaSeparated.split(",", -1))
                .map(SsdbCodec.TEXT::encode)
                .toList();
    }
}
