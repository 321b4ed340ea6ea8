package dev.connpool.autoconfigure.fastdfs;

import static dev.connpool.autoconfigure.Contexts.analysis;
import static dev.connpool.autoconfigure.Contexts.variables;
import static dev.connpool.autoconfigure.Contexts.withClientKeys;
import static dev.connpool.autoconfigure.Contexts.yaml;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.autoconfigure.Contexts;
import dev.connpool.autoconfigure.FakeServer;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.test.EmbeddedFastDfs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.ConfigDataApplicationContextInitializer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** The settings of other FastDFS clients. */
@ExtendWith(OutputCaptureExtension.class)
class MovingOverTest {

    private static final String CONF = """
            connect_timeout = 60
            # 超时
            network_timeout = 45
            charset = GBK
            http.tracker_http_port = 8080
            http.anti_steal_token = yes
            http.secret_key = a=b#c
            tracker_server = a.invalid:22122
            tracker_server = b.invalid:22123
            connection_pool.enabled = true
            connection_pool.max_count_per_entry = 500
            connection_pool.max_idle_time = 3600
            connection_pool.max_wait_time_in_ms = 50
            """;

    private static final String PROPERTIES = """
            fastdfs.connect_timeout_in_seconds = 60
            fastdfs.network_timeout_in_seconds = ${UNSET:45}
            fastdfs.charset = GBK
            fastdfs.http_anti_steal_token = true
            fastdfs.http_secret_key = a=b#c
            fastdfs.tracker_servers = a.invalid:22122,b.invalid:22123
            fastdfs.connection_pool.max_count_per_entry = 500
            fastdfs.connection_pool.max_idle_time = 3600
            fastdfs.connection_pool.max_wait_time_in_ms = 50
            """;

    @TempDir
    private Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {"fdfs_client.conf", "client.conf", "fastdfs-client.properties", "fastdfs-client.PROPERTIES"})
    void anImportedFileKeepsItsMeaningHoweverItWasSaved(String name) throws IOException {
        String clean = name.endsWith(".conf") ? CONF : PROPERTIES;
        for (String text : new String[] {clean, "\uFEFF" + clean.replace("\n", " \r\n"), clean.replace(" = ", "=")}) {
            FastDfsProperties read = imported(name, text);
            assertThat(String.join(",", read.getTrackers())).isEqualTo("a.invalid:22122,b.invalid:22123");
            assertThat(read.getConnectTimeout()).hasSeconds(60);
            assertThat(read.getNetworkTimeout()).hasSeconds(45);
            assertThat(read.getCharset()).hasToString("GBK");
            assertThat(read.getSecretKey()).isEqualTo("a=b#c");
            assertThat(read.getMaxActive()).isEqualTo(500);
            assertThat(read.getIdleTimeout()).hasHours(1);
            assertThat(read.getMaxWait()).hasMillis(50);
        }
    }

    @Test
    void theLibrarysConventionsAreKept() throws IOException {
        FastDfsProperties read = imported("fdfs_client.conf", """
                tracker_server = a.invalid,b.invalid:22123
                network_timeout = 0
                connection_pool.max_count_per_entry = 0
                http.secret_key = unused
                http.anti_steal_token = no
                """);
        assertThat(read.getTrackers()).containsExactly("a.invalid:22123,b.invalid:22123");
        assertThat(read.getNetworkTimeout()).hasDays(1);
        assertThat(read.getMaxActive()).isNull();
        assertThat(read.getSecretKey()).isNull();
        assertThat(read.getCharset()).isEqualTo(ISO_8859_1);
        assertThat(imported("client.conf", "tracker_server=a.invalid").getCharset())
                .isEqualTo(UTF_8);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            connect_timeout = 5                                   | names no tracker
            tracker_server: a.invalid                             | Line 1 of
            tracker_server = a.invalid\\nconnect_timeout = 5 # s  | pool.fastdfs.connect-timeout
            """)
    void aBadFileIsRefusedWithTheCause(String text, String cause) {
        assertThatThrownBy(() -> imported("fdfs_client.conf", text.replace("\\n", "\n")))
                .hasStackTraceContaining(cause);
    }

    @Test
    void aBadValueIsTracedToItsLine() throws IOException {
        Files.writeString(folder.resolve("cluster.ini"), "\ntracker_server = host:port");
        importing("fastdfs:" + folder.resolve("cluster.ini"))
                // Malformed too, so that a failed import cannot lead to the default.
                .withInitializer(yaml("pool.fastdfs.trackers: other:port"))
                .withPropertyValues("pool.fastdfs.enabled=true")
                .run(context -> assertThat(analysis(context.getStartupFailure()).getDescription())
                        .containsPattern("cluster.ini.* 2:1"));
    }

    @Test
    void onlyAnOptionalFileMayBeMissing() throws IOException {
        importing("optional:fdfs_client.conf")
                .run(context -> assertThat(context).hasNotFailed());
        importing("fdfs_client.conf")
                .run(context -> assertThat(context).getFailure().hasMessageContaining("cannot be found"));
    }

    @Test
    void leftoverKeysGetOneWarningAndTheirTrackersAreUsed(CapturedOutput output) {
        try (EmbeddedFastDfs cluster = EmbeddedFastDfs.start()) {
            withClientKeys()
                    .withPropertyValues("pool.fastdfs.enabled=true")
                    .withInitializer(yaml("fdfs: {trackerList: ['%s'], so-timeout: 1501, thumb-image.width: 150}"
                            .formatted(cluster.trackerAddresses())))
                    .withInitializer(variables(Map.of("FDFS_WEB_SERVER_URL", "files.example")))
                    // Stops the client before it could dial the default.
                    .withBean(
                            FastDfsClientBuilderCustomizer.class,
                            () -> builder -> assertThat(builder.trackerAddresses())
                                    .hasToString("[" + cluster.trackerAddresses() + "]"))
                    .run(context -> assertThat(
                                    context.getBean(FastDfsClient.class).isAvailable())
                            .isTrue());
        }
        assertThat(output.getAll())
                .containsOnlyOnce("another FastDFS client")
                .contains(
                        "fdfs.tracker-list: use pool.fastdfs.trackers",
                        "fdfs.so-timeout: use pool.fastdfs.network-timeout",
                        "fdfs.web-server-url: use pool.fastdfs.web-url",
                        "fdfs.thumb-image.width: has no equivalent");
    }

    @Test
    void leftoverKeysWithoutAnyTrackersSayWhatToSet(CapturedOutput output) {
        // With a factory there is no client, so nothing dials.
        Contexts.core()
                .withConfiguration(AutoConfigurations.of(FastDfsAutoConfiguration.class))
                .withBean("orders", FakeServer.class, FakeServer::new)
                .withPropertyValues("fdfs.so-timeout=1501")
                .run(context -> assertThat(context).doesNotHaveBean(FastDfsClient.class));
        assertThat(output).contains("No tracker is named: set pool.fastdfs.trackers.");
    }

    private FastDfsProperties imported(String name, String text) throws IOException {
        Files.writeString(folder.resolve(name), text);
        AtomicReference<FastDfsProperties> read = new AtomicReference<>();
        importing(name).run(context -> read.set(context.getBean(FastDfsProperties.class)));
        return read.get();
    }

    private ApplicationContextRunner importing(String location) throws IOException {
        Path application =
                Files.writeString(folder.resolve("application.yml"), "spring.config.import: '" + location + "'");
        return withClientKeys()
                .withPropertyValues("spring.config.location=" + application.toUri())
                .withInitializer(new ConfigDataApplicationContextInitializer());
    }
}
