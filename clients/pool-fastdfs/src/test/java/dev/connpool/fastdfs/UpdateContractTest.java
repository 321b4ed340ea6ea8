package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.LARGE;
import static dev.connpool.fastdfs.Support.failingAfter;
import static dev.connpool.fastdfs.Support.random;
import static dev.connpool.fastdfs.Support.stream;
import static dev.connpool.fastdfs.Support.utf8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.fastdfs.FastDfsException.BadRequest;
import dev.connpool.fastdfs.FastDfsException.NotFound;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class UpdateContractTest extends Contract {
    @Test
    void replacesAndMergesMetadata() {
        FileId id = files.upload(random(5), "bin");
        assertThat(files.metadata(id)).isEmpty();

        files.setMetadata(id, Map.of("名字", "报告 \"1\".pdf", "empty", "", "a", "1"));
        files.mergeMetadata(id, Map.of("a", "2", "n".repeat(64), "v".repeat(256)));
        files.mergeMetadata(id, Map.of());
        assertThat(files.metadata(id))
                .isEqualTo(Map.of("名字", "报告 \"1\".pdf", "empty", "", "a", "2", "n".repeat(64), "v".repeat(256)));

        files.setMetadata(id, Map.of("only", "this"));
        assertThat(files.metadata(id)).isEqualTo(Map.of("only", "this"));
        files.setMetadata(id, Map.of());
        assertThat(files.metadata(id)).isEmpty();
    }

    @Test
    void takesMetadataUpToItsStatedLimit() {
        FileId id = files.upload(random(5), "bin");
        Map<String, String> metadata = new HashMap<>();
        IntStream.range(0, 1020).forEach(i -> metadata.put("k" + (1000 + i), "v".repeat(249)));

        files.setMetadata(id, metadata);
        assertThat(files.metadata(id)).isEqualTo(metadata);
        metadata.put("one", "more");
        assertThatThrownBy(() -> files.setMetadata(id, metadata)).hasMessageContaining("255 KiB");
    }

    @Test
    void metadataThatWouldBeGarbledIsRefusedBeforeAnythingIsStored() {
        long before = cluster.fileCount();
        for (Map<String, String> bad : List.of(
                Map.of("k", "a\1admin\2true"),
                Map.of("k", "a\0b"),
                Map.of("", "v"),
                Map.of("n".repeat(65), "v"),
                Map.of("k", "中".repeat(86)),
                Map.of("k", "\ud800"))) {
            assertThatThrownBy(() -> files.upload(
                            Content.of(random(5)), UploadOptions.defaults().withMetadata(bad)))
                    .isInstanceOf(BadRequest.class)
                    .hasMessageContaining("metadata");
        }
        assertThat(cluster.fileCount()).isEqualTo(before);
    }

    @Test
    void eachClientHasItsOwnCharset() {
        try (FastDfsClient gbk =
                cluster.client().charset(Charset.forName("GBK")).build()) {
            FileId id = files.upload(random(5), "bin");
            gbk.setMetadata(id, Map.of("k", "中".repeat(128)));

            assertThat(gbk.metadata(id)).isEqualTo(Map.of("k", "中".repeat(128)));
            assertThat(files.metadata(id).get("k")).doesNotContain("中");
        }
    }

    @Test
    void appendsModifiesAndTruncates() {
        FileId id = files.uploadAppender(utf8("hello"), "log");
        files.append(id, utf8(" world"));
        files.modify(id, 6, Content.of(utf8("there, all")));
        assertThat(files.download(id)).asString().isEqualTo("hello there, all");

        files.truncate(id, 2);
        if (isVersion5()) {
            assertThatThrownBy(() -> files.truncate(id, 4)).isInstanceOf(BadRequest.class);
            files.append(id, new byte[2]);
        } else {
            files.truncate(id, 4);
        }
        assertThat(files.download(id)).asString().isEqualTo("he\0\0");
        assertThat(files.info(id).size()).isEqualTo(4);
        assertThat(files.info(id).crc32()).isEmpty();

        files.truncate(id, 0);
        files.append(id, Content.of(stream(random(LARGE)), LARGE));
        assertThat(files.download(id)).isEqualTo(random(LARGE));
    }

    @Test
    void aChangeThatChangesNothingLeavesTheConnectionInStep() {
        FileId id = files.uploadAppender(utf8("abc"), "log");
        files.append(id, new byte[0]);
        files.modify(id, 1, Content.of(new byte[0]));
        files.truncate(id, 3);

        assertThat(files.download(id)).asString().isEqualTo("abc");
        assertThat(Support.closedConnections(files)).isZero();
    }

    @Test
    void aFailedAppendIsRolledBackBeforeTheNextOne() {
        FileId id = files.uploadAppender(utf8("abc"), "log");

        assertThatThrownBy(() -> files.append(id, Content.of(failingAfter(LARGE / 2), LARGE)))
                .isExactlyInstanceOf(FastDfsException.class);
        files.append(id, utf8("def"));
        assertThat(files.download(id)).asString().isEqualTo("abcdef");
    }

    @Test
    void refusesChangesThatCannotBeMade() {
        FileId ordinary = files.upload(utf8("abc"), "log");
        FileId appender = files.uploadAppender(utf8("abc"), "log");

        assertThatThrownBy(() -> files.append(ordinary, utf8("x")))
                .isInstanceOf(BadRequest.class)
                .hasMessageContaining("not an appender");
        assertThatThrownBy(() -> files.modify(appender, 4, Content.of(utf8("x"))))
                .isInstanceOf(BadRequest.class)
                .hasMessageContaining("past the end");
        assertThatThrownBy(() -> files.truncate(appender, -1)).isInstanceOf(BadRequest.class);
    }

    @Test
    void aRefusedLongRequestDoesNotHangTheNextCall() {
        FileId id = files.uploadAppender(utf8("abc"), "log");
        files.delete(id);
        for (int size : new int[] {10, 300_000, 10 * LARGE}) {
            assertThatThrownBy(() -> files.append(id, random(size))).isInstanceOf(NotFound.class);
            assertThat(files.download(files.upload(random(9), ""))).isEqualTo(random(9));
        }
    }

    @Test
    void regeneratesAnAppenderAsAnOrdinaryFile() {
        FileId appender = files.uploadAppender(utf8("abc"), "log");
        files.append(appender, utf8("def"));
        files.setMetadata(appender, Map.of("k", "v"));
        if (isVersion5()) {
            assertThatThrownBy(() -> files.regenerate(appender))
                    .isInstanceOf(BadRequest.class)
                    .hasMessageContaining("6.02");
            return;
        }
        FileId ordinary = files.regenerate(appender);

        assertThat(ordinary.kind()).isEqualTo(FileId.Kind.ORDINARY);
        assertThat(files.download(ordinary)).asString().isEqualTo("abcdef");
        assertThat(files.metadata(ordinary)).isEqualTo(Map.of("k", "v"));
        assertThat(files.exists(appender)).isFalse();
    }

    @Test
    void describesAFile() {
        Instant before = Instant.now().minusSeconds(5);
        FileId id = files.upload(utf8("abc"), "txt");
        FileInfo info = files.info(id);

        assertThat(files.exists(id)).isTrue();
        assertThat(info.size()).isEqualTo(3);
        assertThat(info.crc32()).hasValue(FileNames.crc(id));
        assertThat(info.source()).isEqualTo(cluster.storages().get(0).host());
        assertThat(List.of(info.modified(), id.created()))
                .allMatch(time -> time.isAfter(before) && !time.isAfter(Instant.now()));
    }

    @Test
    void describesTheCluster() {
        await().until(() -> files.groups().get(0).freeBytes() > 0);
        GroupInfo group = files.groups().get(0);
        StorageInfo storage = files.storages("group1").get(0);

        assertThat(files.groups()).hasSize(1);
        assertThat(group.name()).isEqualTo("group1");
        assertThat(group.storages()).isEqualTo(1);
        assertThat(group.totalBytes())
                .isEqualTo(storage.totalBytes())
                .isEqualTo(Path.of("target").toFile().getTotalSpace() >> 20 << 20);
        assertThat(storage.freeBytes()).isBetween(1L, storage.totalBytes());
        assertThat(storage.address()).hasToString(cluster.storages().get(0).address());
        assertThat(storage.status()).isEqualTo(StorageInfo.Status.ACTIVE);
        assertThat(storage.version()).matches("[56]\\.[\\d.]+");
        assertThat(storage.readable() && storage.writable()).isTrue();
        assertThatThrownBy(() -> files.storages("other")).isInstanceOf(BadRequest.class);
    }
}
