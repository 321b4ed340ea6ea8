package dev.connpool.fastdfs.internal.routing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.fastdfs.FileId;
import java.nio.ByteBuffer;
import java.util.Base64;
import org.junit.jupiter.api.Test;

class RecentChangesTest {
    private final RecentChanges recent = new RecentChanges();

    @Test
    void aBusySourceLosesItsOldestChangesAndOneThatIsDownKeepsItsLast() {
        recent.uploaded(file(1, 0), new byte[0]);

        for (int i = 0; i < RecentChanges.CAPACITY; i++) {
            recent.uploaded(file(2, i), new byte[0]);
            recent.uploaded(file(2, 0), new byte[0]);
        }

        assertThat(recent.ofMetadata(file(1, 0))).isNotNull();
        assertThat(recent.ofMetadata(file(2, 0))).as("changed again and again").isNotNull();
        assertThat(recent.ofMetadata(file(2, 1))).isNull();
        assertThat(recent.ofMetadata(file(2, 2))).isNotNull();
    }

    private static FileId file(int source, int created) {
        byte[] fields = ByteBuffer.allocate(20)
                .putInt(source)
                .putInt(created)
                .putLong(5)
                .array();
        return FileId.parse(
                "group1/M00/00/00/" + Base64.getUrlEncoder().withoutPadding().encodeToString(fields) + "123.jpg");
    }
}
