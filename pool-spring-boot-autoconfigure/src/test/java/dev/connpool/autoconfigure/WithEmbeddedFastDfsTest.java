package dev.connpool.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.spring.WithEmbeddedFastDfs;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Configuration;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.TestPropertySource;

// Malformed, so that the test fails without dialling anything unless the annotation overrides it.
@TestPropertySource(properties = "pool.fastdfs.trackers=production:port")
@DirtiesContext
@SpringBootTest
@WithEmbeddedFastDfs
class WithEmbeddedFastDfsTest {

    @Test
    void storesAFile(@Autowired FastDfsClient files, @Autowired EmbeddedFastDfs server) {
        FileId id = files.upload(new byte[] {1, 2, 3}, "bin");

        assertThat(files.download(id)).containsExactly(1, 2, 3);
        assertThat(server.fileIds()).containsExactly(id.toString());
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    static class Application {}
}
