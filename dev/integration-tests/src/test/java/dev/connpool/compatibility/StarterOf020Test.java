package dev.connpool.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.multipart;

import dev.connpool.autoconfigure.ConnectionFactoryProvider;
import dev.connpool.autoconfigure.ImportPooledClient;
import dev.connpool.autoconfigure.PoolSettingsBinder;
import dev.connpool.autoconfigure.Pools;
import dev.connpool.autoconfigure.SsdbConnectionDetails;
import dev.connpool.autoconfigure.actuate.PoolMetrics;
import dev.connpool.autoconfigure.fastdfs.FastDfsClientBuilderCustomizer;
import dev.connpool.autoconfigure.ssdb.SsdbClientBuilderCustomizer;
import dev.connpool.core.BalancedPool;
import dev.connpool.core.CallObserver;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.spring.FastDfsResource;
import dev.connpool.fastdfs.spring.FastDfsTemplate;
import dev.connpool.fastdfs.spring.Thumbnail;
import dev.connpool.jdbc.PoolDataSource;
import dev.connpool.jdbc.autoconfigure.PoolDataSourceBuilderCustomizer;
import dev.connpool.ssdb.SsdbClient;
import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.EmbeddedSsdb;
import dev.connpool.test.spring.WithEmbeddedFastDfs;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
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
import org.springframework.core.io.Resource;
import org.springframework.mock.web.MockMultipartFile;
import org.springframework.stereotype.Service;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.WebApplicationContext;
import org.springframework.web.multipart.MultipartFile;

/** The README, and the pages on settings, operations, JDBC and web applications. The properties file sets every key that they list. */
@SpringBootTest(
        properties = {"spring.config.location=classpath:release-0.2.0/application.properties", "test.jdbc=true"})
@WithEmbeddedFastDfs
@DirtiesContext
class StarterOf020Test {
    @Service
    record Photos(FastDfsClient files) {
        String save(byte[] jpeg) {
            return files.upload(jpeg, "jpg").toString();
        }
    }

    @RestController
    record FileController(FastDfsClient files, FastDfsTemplate template) {
        @PostMapping("/files")
        FileId upload(MultipartFile file) {
            return template.upload(file);
        }

        @GetMapping("/files/{*id}")
        Resource download(@PathVariable FileId id) {
            return new FastDfsResource(files, id);
        }
    }

    public interface Search {
        String server();
    }

    @SpringBootConfiguration
    @EnableAutoConfiguration
    @Import({Photos.class, FileController.class})
    @ImportPooledClient(Search.class)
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
        ConnectionFactoryProvider<Search> search() {
            return server -> () -> () -> server.host() + ":" + server.port();
        }

        @Bean
        FastDfsClientBuilderCustomizer otherHost() {
            return builder -> builder.webUrl("https://cdn.example.com");
        }

        @Bean
        SsdbClientBuilderCustomizer ssdbName() {
            return builder -> builder.name("counters");
        }

        @Bean
        PoolDataSourceBuilderCustomizer dataSourceName() {
            return builder -> builder.name("orders");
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

        assertThat(server.fileIds()).contains(id);
        assertThat(archive.download(FileId.parse(id))).containsExactly(1, 2, 3);
        assertThat(photos.files().url(FileId.parse(id)))
                .hasHost("cdn.example.com")
                .hasPath(id.substring(id.indexOf('/')));
        assertThat(gauge(meters, "pool.max", "fastdfs")).isEqualTo(32);
        assertThat(gauge(meters, "pool.max", "archive")).isEqualTo(3);
        assertThat(gauge(meters, "pool.servers.down", "fastdfs")).isZero();
        assertThat(meters.get("pool.call")
                        .tags("pool", "fastdfs", "operation", "upload")
                        .timer()
                        .count())
                .isPositive();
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
        assertThat(ssdb.name()).isEqualTo("counters");
        assertThat(ssdb.incr("visits", 2)).isEqualTo(2);
        assertThat(health.healthForPath("pool").getStatus()).isEqualTo(Status.UP);
    }

    @Test
    void aControllerStoresAndServesAFile(@Autowired WebApplicationContext context) throws Exception {
        MockMvc http = MockMvcBuilders.webAppContextSetup(context).build();
        var file = new MockMultipartFile("file", "notes.txt", "text/plain", new byte[] {'a', 'b', 'c'});
        String id = http.perform(multipart("/files").file(file))
                .andReturn()
                .getResponse()
                .getContentAsString()
                .replace("\"", "");
        var response = http.perform(get("/files/" + id).header("Range", "bytes=1-"))
                .andReturn()
                .getResponse();

        assertThat(response.getContentAsString()).isEqualTo("bc");
        assertThat(response.getHeader("Content-Disposition")).contains("notes.txt");
        context.getBean(FastDfsTemplate.class)
                .deleteWithSlaves(FileId.parse(id), Thumbnail.size(150, 150).idOf(FileId.parse(id)));
        assertThat(http.perform(get("/files/" + id)).andReturn().getResponse().getStatus())
                .isEqualTo(404);
    }

    @Test
    void theDataSourceHasItsSettings(@Autowired PoolDataSource source, @Autowired MeterRegistry meters)
            throws SQLException {
        try (Connection connection = source.getConnection();
                ResultSet row =
                        connection.createStatement().executeQuery("select @greeting, lock_timeout(), current_user")) {
            assertThat(row.next()).isTrue();
            assertThat(List.of(row.getString(1), row.getString(2), row.getString(3)))
                    .containsExactly("hello", "1234", "SHOP");
            assertThat(connection.getAutoCommit()).isFalse();
            assertThat(connection.getTransactionIsolation()).isEqualTo(Connection.TRANSACTION_SERIALIZABLE);
        }
        assertThat(gauge(meters, "pool.max", "orders")).isEqualTo(7);
    }

    @Test
    void aProviderGetsABalancedPoolAndAnInterfaceItsClient(
            @Autowired BalancedPool<ServerAddress, Search> pool, @Autowired Search search) {
        assertThat(pool.servers()).hasSize(2);
        assertThat(search.server()).isEqualTo("search-1:9200");
    }

    private static double gauge(MeterRegistry meters, String name, String pool) {
        return meters.get(name).tag("pool", pool).gauge().value();
    }
}
