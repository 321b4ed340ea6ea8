package dev.connpool.autoconfigure;

import static dev.connpool.autoconfigure.Contexts.analysis;
import static dev.connpool.autoconfigure.Contexts.core;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.autoconfigure.actuate.PoolMetricsAutoConfiguration;
import dev.connpool.autoconfigure.actuate.PoolObservationAutoConfiguration;
import dev.connpool.autoconfigure.fastdfs.FastDfsAutoConfiguration;
import dev.connpool.autoconfigure.fastdfs.FastDfsClientBuilderCustomizer;
import dev.connpool.autoconfigure.ssdb.SsdbAutoConfiguration;
import dev.connpool.autoconfigure.ssdb.SsdbClientBuilderCustomizer;
import dev.connpool.core.CallObserver;
import dev.connpool.core.PoolOwner;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.ssdb.SsdbClient;
import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.EmbeddedSsdb;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@ExtendWith(OutputCaptureExtension.class)
class ClientsTest {

    private static final String PASSWORD = "0123456789abcdefghijklmnopqrstuvwxyz";

    private final EmbeddedFastDfs fastDfs = EmbeddedFastDfs.start();
    private final EmbeddedSsdb ssdb = EmbeddedSsdb.open(PASSWORD);
    private final MeterRegistry meters = new SimpleMeterRegistry();

    // The trackers are always set: these contexts must not dial the default.
    private final ApplicationContextRunner runner = core().withConfiguration(AutoConfigurations.of(
                    FastDfsAutoConfiguration.class,
                    SsdbAutoConfiguration.class,
                    PoolMetricsAutoConfiguration.class,
                    PoolObservationAutoConfiguration.class))
            .withPropertyValues("pool.fastdfs.trackers=" + fastDfs.trackerAddresses());

    private final ApplicationContextRunner withSsdb =
            runner.withPropertyValues("pool.ssdb.address=" + ssdb.address(), "pool.ssdb.password=" + PASSWORD);

    @AfterEach
    void stopServers() {
        fastDfs.close();
        ssdb.close();
    }

    @Test
    void eachClientHasItsOwnSettingsOverTheSharedOnes() {
        withSsdb.withPropertyValues("pool.init-size=2", "pool.max-active=10", "pool.ssdb.max-active=3")
                .run(context -> {
                    context.getBean(MeterBinder.class).bindTo(meters);
                    assertThat(meters.get("pool.max").tag("pool", "fastdfs").gauges())
                            .hasSize(2)
                            .allSatisfy(gauge -> assertThat(gauge.value()).isEqualTo(10));
                    assertThat(meters.get("pool.max")
                                    .tags("pool", "ssdb", "server", ssdb.address())
                                    .gauge()
                                    .value())
                            .isEqualTo(3);
                    assertThat(meters.get("pool.idle")
                                    .tag("pool", "ssdb")
                                    .gauge()
                                    .value())
                            .isEqualTo(2);
                });
    }

    @Test
    void aStoppedContextHoldsNoConnectionAndAStartedOneDoesAgain() {
        withSsdb.withPropertyValues("pool.keepalive=100ms").run(context -> {
            Pools pools = context.getBean(Pools.class);
            Callable<List<Long>> open = () -> pools.all().values().stream()
                    .flatMap(client -> client.pools().stream())
                    .map(pool -> pool.stats().opened() - pool.stats().closed())
                    .toList();
            assertThat(open.call()).hasSize(3).doesNotContain(0L);

            context.stop();
            // Longer than the FastDFS client's period of asking its trackers.
            await().during(Duration.ofMillis(1200))
                    .until(open, counts -> counts.stream().allMatch(count -> count == 0));

            context.start();
            assertThat(open.call()).hasSize(3).doesNotContain(0L);
            assertThat(pools.all().values()).allMatch(PoolOwner::isAvailable);
        });
    }

    @Test
    void customizersHaveTheLastWord() {
        withSsdb.withPropertyValues("pool.ssdb.password=wrong")
                .withBean(FastDfsClientBuilderCustomizer.class, () -> builder -> builder.name("photos"))
                .withBean(SsdbClientBuilderCustomizer.class, () -> builder -> builder.password(PASSWORD))
                .run(context -> {
                    assertThat(context.getBean(Pools.class).all()).containsOnlyKeys("photos", "ssdb");
                    assertThat(context.getBean(SsdbClient.class).get("key")).isEmpty();
                });
    }

    @Test
    void theFastDfsKeysReachTheClient() {
        runner.withPropertyValues(
                        "pool.fastdfs.web-url=https://files.example",
                        "pool.fastdfs.secret-key=k",
                        "pool.fastdfs.max-in-memory=1KB")
                .run(context -> {
                    FastDfsClient files = context.getBean(FastDfsClient.class);
                    FileId id = files.upload(new byte[1025], "bin");
                    assertThat(files.url(id).toString()).startsWith("https://files.example/" + id + "?token=");
                    assertThatThrownBy(() -> files.download(id)).hasMessageContaining("max-in-memory");
                });
    }

    @Test
    @SuppressWarnings("deprecation") // The oldest Micrometer has only this constructor.
    void callsAreObservedWithoutKeysOrFileNames() {
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler(new DefaultMeterObservationHandler(meters));
        withSsdb.withBean(ObservationRegistry.class, () -> observations).run(context -> {
            FastDfsClient files = context.getBean(FastDfsClient.class);
            FileId id = files.upload(new byte[1], "bin");
            files.delete(id);
            assertThatExceptionOfType(FastDfsException.NotFound.class).isThrownBy(() -> files.download(id));
            context.getBean(SsdbClient.class).set("key", "value");

            assertThat(meters.get("pool.call").timers())
                    .map(timer -> timer.getId().getTags().toString())
                    .hasSize(4)
                    .contains(
                            tags("none", "upload", "fastdfs", fastDfs.storage().address()),
                            tags("none", "set", "ssdb", ssdb.address()))
                    .anyMatch(tags -> tags.contains("error=NotFound") && tags.contains("operation=download"));
            assertThat(observations.getCurrentObservation()).isNull();
        });
    }

    @Test
    void connectionDetailsTakeThePlaceOfProperties() {
        runner.withPropertyValues("pool.fastdfs.trackers=malformed:port", "pool.ssdb.password=wrong")
                .withBean(FastDfsConnectionDetails.class, () -> () -> List.of(fastDfs.trackerAddresses()))
                .withBean(SsdbConnectionDetails.class, () -> new SsdbConnectionDetails() {
                    @Override
                    public String getAddress() {
                        return ssdb.address();
                    }

                    @Override
                    public String getPassword() {
                        return PASSWORD;
                    }
                })
                .run(context -> assertThat(context.getBean(Pools.class).all().values())
                        .hasSize(2)
                        .allMatch(PoolOwner::isAvailable));
    }

    @Test
    void aSecondClusterStandsBesideTheFirst() {
        EmbeddedFastDfs cluster = EmbeddedFastDfs.start();
        runner.withUserConfiguration(Archive.class)
                .withBean(EmbeddedFastDfs.class, () -> cluster)
                .withPropertyValues(
                        "pool.instances.archive.max-active=3", "archive.trackers=" + cluster.trackerAddresses())
                .run(context -> {
                    Pools pools = context.getBean(Pools.class);
                    assertThat(pools.get("fastdfs")).isSameAs(context.getBean("fastDfsClient"));
                    assertThat(pools.get("archive").settings().maxActive()).isEqualTo(3);
                });
    }

    @Test
    void anUnreachableTrackerGivesOneWarningAndRecoversWithoutARestart() {
        List<String> warnings = new CopyOnWriteArrayList<>();
        Handler handler = new StreamHandler() {
            @Override
            public synchronized void publish(LogRecord entry) {
                if (entry.getLevel().intValue() >= Level.WARNING.intValue()) {
                    warnings.add(new SimpleFormatter().formatMessage(entry));
                }
            }
        };
        Logger logger = Logger.getLogger("dev.connpool");
        logger.addHandler(handler);
        fastDfs.stop();
        runner.withPropertyValues("pool.max-wait=1s").run(context -> {
            FastDfsClient files = context.getBean(FastDfsClient.class);
            assertThat(files.isAvailable()).isFalse();
            assertThatThrownBy(() -> files.upload(new byte[1], "bin")).hasStackTraceContaining("Connection refused");

            fastDfs.restart();
            await().until(files::isAvailable);
            assertThat(files.download(files.upload(new byte[] {7}, "bin"))).containsExactly(7);
        });
        logger.removeHandler(handler);
        assertThat(warnings).singleElement().asString().contains("trackers", fastDfs.trackerAddresses());
    }

    @Test
    void anUnreachableRequiredTrackerStopsStartUp() {
        fastDfs.stop();
        runner.withPropertyValues("pool.fastdfs.required=true", "pool.max-wait=200ms")
                .run(context -> assertThat(analysis(context.getStartupFailure()).getDescription())
                        .contains(fastDfs.trackerAddresses(), "pool.fastdfs.required (", "pool.fastdfs.trackers ("));
    }

    @Test
    void aWrongPasswordIsReportedWithoutBeingShown(CapturedOutput output) {
        withSsdb.withPropertyValues("pool.required=true", "pool.ssdb.password=swordfish")
                .run(context -> assertThat(analysis(context.getStartupFailure()).getDescription())
                        .contains("password")
                        .doesNotContain("swordfish"));
        assertThat(output).doesNotContain("swordfish");
    }

    @ParameterizedTest
    @CsvSource({
        "pool.fastdfs.trackers, host:port",
        "pool.fastdfs.trackers, host:99999",
        "pool.fastdfs.trackers, ''",
        "pool.fastdfs.connect-timeout, 0",
        "pool.fastdfs.network-timeout, -1s",
        "pool.fastdfs.charset, UTF-16",
        "pool.fastdfs.web-url, files",
        "pool.fastdfs.address-map.host, other:port",
        "pool.fastdfs.max-in-memory, 3GB",
        "pool.fastdfs.max-spool, -1",
        "pool.fastdfs.spool-directory, /no/such/folder",
        "pool.ssdb.address, ssdb://host",
        "pool.ssdb.connect-timeout, 0",
        "pool.ssdb.network-timeout, -1s"
    })
    void aBadClientSettingIsNamed(String key, String value) {
        withSsdb.withPropertyValues(key + "=" + value)
                .run(context -> assertThat(analysis(context.getStartupFailure()).getDescription())
                        .contains("Invalid pool.", key + " ("));
    }

    private static String tags(String error, String operation, String pool, String server) {
        return "[tag(error=%s), tag(operation=%s), tag(pool=%s), tag(server=%s)]"
                .formatted(error, operation, pool, server);
    }

    @Configuration(proxyBeanMethods = false)
    static class Archive {
        @Bean(defaultCandidate = false)
        FastDfsClient archive(
                @Value("${archive.trackers}") String trackers, PoolSettingsBinder settings, CallObserver observer) {
            return FastDfsClient.builder()
                    .name("archive")
                    .trackers(trackers)
                    .pool(settings.settingsFor("archive"))
                    .observer(observer)
                    .build();
        }
    }
}
