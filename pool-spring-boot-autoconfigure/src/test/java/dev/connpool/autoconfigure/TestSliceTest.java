package dev.connpool.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.test.spring.WithEmbeddedFastDfs;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Configuration;
import org.springframework.test.annotation.DirtiesContext;

/** A slice such as {@code @WebMvcTest}, which Boot 4 moved, turns auto-configuration off with this property. */
@SpringBootTest(
        properties = {
            EnableAutoConfiguration.ENABLED_OVERRIDE_PROPERTY + "=false",
            "connpool.prefix=moved",
            "moved.fastdfs.trackers=production:port"
        })
@DirtiesContext
@WithEmbeddedFastDfs
class TestSliceTest {

    @Test
    void theAnnotationBringsTheClient(@Autowired FastDfsClient files) {
        assertThat(files.download(files.upload(new byte[] {7}, "bin"))).containsExactly(7);
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    static class Application {}
}
