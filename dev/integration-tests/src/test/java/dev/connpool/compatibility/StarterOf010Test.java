package dev.connpool.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.autoconfigure.PoolSettingsBinder;
import dev.connpool.autoconfigure.Pools;
import dev.connpool.autoconfigure.SsdbConnectionDetails;
import dev.connpool.autoconfigure.actuate.PoolMetrics;
import dev.connpool.core.CallObserver;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.ssdb.SsdbClient;
import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.EmbeddedSsdb;
import dev.connpool.test.spring.WithEmbeddedFastDfs;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.actuate.health.HealthEndpoint;
import org.springframework.boot.actuate.health.Status;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.stereotype.Service;
import org.springframework.test.annotation.DirtiesContext;

/** The README, and the settings and operations pages. The properties file sets every key that they list. */
@SpringBootTest(properties = "spring.config.location=classpath:release-0.1.0/application.properties")
@WithEmbeddedFastDfs
@DirtiesContext
class StarterOf010Test {
    @Service
    record Photos(FastDfsClient files) {
        String save(byte[] jpeg) {
            return files.upload(jpeg, "jpg").toString();
        }
    }

    @SpringBootConfiguration
    @EnableAutoConfiguration
    @Import(Photos.class)
    static class Application {
        @Bean
        ConnectionFactory<StringBuilder> myCache() {
            return StringBuilder::new;
        }

        @Bean(defaultCandidate = false)
        FastDfsClient archive(EmbeddedFastDfs server, PoolSettingsBinder settings, CallObserver observer) {
            return FastDfsClient.builder()
                    .name("archive")
                    .trackers(server.trackerAddresses())
                    .pool(settings.settingsFor("archive"))
                    .observer(observer)
                    .build();
        }

        @Bean
        EmbeddedSsdb ssdbServer() {
            return EmbeddedSsdb.open();
        }

        @Bean
        SsdbConnectionDetails ssdbDetails(EmbeddedSsdb server) {
            return server::address;
        }
    }

    @Test
    void storesAFileAndReadsItWithASecondClient(
            @Autowired Photos photos,
            @Autowired EmbeddedFastDfs server,
            @Autowired @Qualifier("archive") FastDfsClient archive,
            @Autowired MeterRegistry meters) {
        String id = photos.save(new byte[] {1, 2, 3});

        assertThat(server.fileIds()).containsExactly(id);
        assertThat(archive.download(FileId.parse(id))).containsExactly(1, 2, 3);
        assertThat(photos.files().url(FileId.parse(id))).hasHost("files.example.com");
        assertThat(gauge(meters, "pool.max", "fastdfs")).isEqualTo(32);
        assertThat(gauge(meters, "pool.max", "archive")).isEqualTo(3);
        assertThat(gauge(meters, "pool.servers.down", "fastdfs")).isZero();
        assertThat(meters.get("pool.call")
                        .tags("pool", "fastdfs", "operation", "upload")
                        .timer()
                        .count())
                .isOne();
    }

    @Test
    void poolsAFactoryBean(
            @Autowired @Qualifier("myCache") ConnectionPool<StringBuilder> pool,
            @Autowired ApplicationContext context,
            @Autowired Pools pools,
            @Autowired MeterRegistry meters) {
        assertThat(context.getBean("myCachePool")).isSameAs(pool);
        try (Lease<StringBuilder> lease = pool.acquire()) {
            assertThat(gauge(meters, "pool.busy", "myCache")).isOne();
        }
        assertThat(gauge(meters, "pool.max", "myCache")).isEqualTo(5);
        pools.get("myCache").resize(32);
        assertThat(gauge(meters, "pool.max", "myCache")).isEqualTo(32);

        MeterRegistry own = new SimpleMeterRegistry();
        new PoolMetrics("own", pool).bindTo(own);
        for (String name : List.of("idle", "busy", "waiters", "max", "up", "borrows", "opened", "closed", "leaks")) {
            assertThat(own.get("pool." + name)
                            .tags("pool", "own", "server", "none")
                            .meters())
                    .isNotEmpty();
        }
    }

    @Test
    void hasAnSsdbClientAndAHealthComponent(@Autowired SsdbClient ssdb, @Autowired HealthEndpoint health) {
        assertThat(ssdb.incr("visits", 2)).isEqualTo(2);
        assertThat(health.healthForPath("pool").getStatus()).isEqualTo(Status.UP);
    }

    private static double gauge(MeterRegistry meters, String name, String pool) {
        return meters.get(name).tag("pool", pool).gauge().value();
    }
}
