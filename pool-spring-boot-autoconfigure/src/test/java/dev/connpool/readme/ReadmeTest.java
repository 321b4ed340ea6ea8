package dev.connpool.readme;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.fastdfs.FileId;
import dev.connpool.test.spring.WithEmbeddedFastDfs;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.annotation.DirtiesContext;

/** The README's first screen, run. */
@SpringBootTest(properties = {"pool.init-size=2", "pool.max-active=10", "spring.main.web-application-type=none"})
@WithEmbeddedFastDfs
@DirtiesContext
class ReadmeTest {

    @SpringBootApplication
    static class Application {}

    @Test
    void theInjectedClientStoresAFile(@Autowired Photos photos) {
        String id = photos.save(new byte[] {1, 2, 3});

        assertThat(photos.files().download(FileId.parse(id))).containsExactly(1, 2, 3);
        assertThat(photos.files().settings().maxActive()).isEqualTo(10);
    }
}
