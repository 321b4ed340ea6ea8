package dev.connpool.fastdfs.internal.routing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FileId;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReadRoutesTest {
    private static final long MILLI = 1_000_000;
    private static final Route SOURCE = route(1);
    private static final Route NEAR = route(2);
    private static final Route FAR = route(3);

    private long now;
    private final ReadRoutes routes = new ReadRoutes(() -> now);

    @Test
    void aReplicaServesOnlyFilesNoNewerThanOneThatItWasNamedFor() {
        answer(100, SOURCE, NEAR, FAR);
        answer(200, SOURCE, NEAR);
        answer(300, SOURCE);

        assertThat(routes.find(file(99))).containsExactly(SOURCE, NEAR, FAR);
        assertThat(routes.find(file(101))).containsExactly(SOURCE, NEAR);
        assertThat(routes.find(file(201))).isEmpty();
        assertThat(routes.find(file(301))).containsExactly(SOURCE);
    }

    @Test
    void everNewerFilesAskTheTrackerOnlyAFewTimes() {
        int asked = 0;
        for (int created = 1; created <= 100; created++) {
            if (routes.find(file(created)).isEmpty()) {
                answer(created, SOURCE, NEAR);
                asked++;
            }
        }
        assertThat(asked).isEqualTo(8);
    }

    @Test
    void oneReadRenewsAnAnswerBeforeItExpires() {
        answer(100, SOURCE, NEAR);

        now = 800 * MILLI;
        assertThat(routes.find(file(100))).isEmpty();
        assertThat(routes.find(file(100))).containsExactly(SOURCE, NEAR);

        answer(100, SOURCE, FAR);
        now = 1500 * MILLI;
        assertThat(routes.find(file(100))).containsExactly(SOURCE, FAR);

        now = 1801 * MILLI;
        assertThat(routes.find(file(100))).isEmpty();
        assertThat(routes.find(file(100))).isEmpty();
    }

    private void answer(int created, Route... named) {
        routes.remember(file(created), new ReadRoutes.Answer(List.of(named), false, now), SOURCE::equals);
    }

    private static FileId file(int created) {
        byte[] fields = ByteBuffer.allocate(20)
                .putInt(0x7F000001)
                .putInt(created)
                .putLong(5)
                .array();
        return FileId.parse(
                "group1/M00/00/00/" + Base64.getUrlEncoder().withoutPadding().encodeToString(fields) + "123.jpg");
    }

    private static Route route(int port) {
        ServerAddress address = new ServerAddress("storage", port);
        return new Route(address, address, address, 0);
    }
}
