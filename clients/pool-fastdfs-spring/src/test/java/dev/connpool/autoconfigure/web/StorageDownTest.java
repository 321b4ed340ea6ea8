package dev.connpool.autoconfigure.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.head;

import dev.connpool.core.PoolSettings;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.spring.FastDfsTemplate;
import dev.connpool.test.EmbeddedFastDfs;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.format.support.DefaultFormattingConversionService;
import org.springframework.mock.web.MockMultipartFile;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;

class StorageDownTest {
    private static final byte[] CONTENT = {1, 2, 3};

    /** The client has just written each file's metadata, so it may not take that from a replica. */
    @Test
    void everyFileIsServedWithOneStorageOfThreeDown() throws Exception {
        try (var cluster = EmbeddedFastDfs.builder().storages(3).start();
                var files = FastDfsClient.builder()
                        .trackers(cluster.trackerAddresses())
                        .pool(PoolSettings.builder()
                                .maxWait(Duration.ofSeconds(1))
                                .build())
                        .build()) {
            var template = new FastDfsTemplate(files);
            MockMvc http = MockMvcBuilders.standaloneSetup(new FileController(files, template))
                    .setConversionService(new DefaultFormattingConversionService())
                    .setControllerAdvice(new ServletFileWriter())
                    .build();
            List<FileId> ids = IntStream.range(0, 9)
                    .mapToObj(i -> template.upload(new MockMultipartFile("file", i + ".png", "image/png", CONTENT)))
                    .toList();
            cluster.sourceOf(ids.get(0).toString()).stop();

            for (FileId id : ids) {
                var whole = http.perform(get("/files/" + id)).andReturn().getResponse();
                var part = http.perform(get("/files/" + id).header("Range", "bytes=1-"))
                        .andReturn()
                        .getResponse();

                assertThat(whole.getContentAsByteArray()).isEqualTo(CONTENT);
                assertThat(whole.getContentType()).isEqualTo("image/png");
                assertThat(part.getContentAsByteArray()).containsExactly(2, 3);
                assertThat(http.perform(head("/files/" + id))
                                .andReturn()
                                .getResponse()
                                .getContentLength())
                        .isEqualTo(3);
            }
        }
    }
}
