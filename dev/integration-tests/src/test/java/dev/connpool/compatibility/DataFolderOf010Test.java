package dev.connpool.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.test.EmbeddedFastDfs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.util.FileSystemUtils;

/** Opens a folder that the embedded server of 0.1.0 wrote, with two storages in one group and one in another. */
class DataFolderOf010Test {
    private static final FileId MASTER = FileId.parse("group1/M00/00/47/oYYBAGs7E_uAPmTKAAAABi0Jo9Y675.txt");
    private static final FileId APPENDER = FileId.parse("group1/M00/00/3E/ooYBAGs7E_uEMDXeAAAAAHpshvE173.txt");
    private static final FileId OTHER = FileId.parse("group2/M00/00/76/o4YBAGs7E_uAZnswAAAAC_8ADH8106.txt");

    @TempDir
    Path folder;

    @BeforeEach
    void copy() throws IOException {
        FileSystemUtils.copyRecursively(Path.of("src/test/resources/release-0.1.0/data"), folder);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void eitherStorageServesEveryFile(int stopped) {
        try (EmbeddedFastDfs server = start()) {
            server.storages().get(stopped).stop();
            try (FastDfsClient files = FastDfsOf020Test.clientOf(server)) {
                assertThat(files.download(MASTER)).asString(UTF_8).isEqualTo("master");
                assertThat(files.metadata(MASTER)).isEqualTo(Map.of("name", "报告"));
                assertThat(files.download(MASTER.slave("_small", "txt")))
                        .asString(UTF_8)
                        .isEqualTo("slave");
                assertThat(files.download(APPENDER)).asString(UTF_8).isEqualTo("one, two");
                assertThat(files.download(OTHER)).asString(UTF_8).isEqualTo("other group");
            }
        }
    }

    @Test
    void changesToOldFilesOutliveTheServer() {
        try (EmbeddedFastDfs server = start();
                FastDfsClient files = FastDfsOf020Test.clientOf(server)) {
            files.append(APPENDER, ", three".getBytes(UTF_8));
            files.delete(MASTER);
        }
        try (EmbeddedFastDfs server = start();
                FastDfsClient files = FastDfsOf020Test.clientOf(server)) {
            assertThat(files.download(APPENDER)).asString(UTF_8).isEqualTo("one, two, three");
            assertThat(files.exists(MASTER)).isFalse();
        }
    }

    private EmbeddedFastDfs start() {
        return EmbeddedFastDfs.builder()
                .folder(folder)
                .group("group1", 2)
                .group("group2", 1)
                .start();
    }
}
