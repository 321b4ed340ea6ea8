package dev.connpool.autoconfigure;

import static dev.connpool.autoconfigure.Contexts.analysis;
import static dev.connpool.autoconfigure.Contexts.core;
import static dev.connpool.autoconfigure.Contexts.pool;
import static dev.connpool.autoconfigure.Contexts.variables;
import static dev.connpool.autoconfigure.Contexts.withOrders;
import static dev.connpool.autoconfigure.Contexts.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.autoconfigure.fastdfs.FastDfsProperties;
import dev.connpool.core.ConnectionPool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@ExtendWith(OutputCaptureExtension.class)
class BadSettingsTest {

    @Test
    void aContradictionIsReportedWithBothLines(@TempDir Path folder, CapturedOutput output) throws IOException {
        Path file = Files.writeString(folder.resolve("application.yml"), """
        pool:
          init-size: 8
          instances:
            orders:
              max-active: 4
        """);
        var application =
                new SpringApplicationBuilder(Orders.class, PoolAutoConfiguration.class).web(WebApplicationType.NONE);

        assertThatThrownBy(() -> application.run("--spring.config.location=" + file.toUri()))
                .hasStackTraceContaining("init-size (8) must not be above max-active (4)");

        assertThat(output.getAll())
                .contains("APPLICATION FAILED TO START", "Change pool.init-size or pool.instances.orders.max-active.")
                .containsPattern("pool.init-size .*application.yml.* 2:14")
                .containsPattern("pool.instances.orders.max-active .*application.yml.* 5:19");
    }

    @ParameterizedTest
    @CsvSource({"pool.init-size, -1", "pool.max-active, 0", "pool.max-wait, -1", "pool.instances.orders.keepalive, 0"})
    void aValueOutOfRangeIsNamed(String key, String value) {
        withOrders().withInitializer(yaml(key + ": " + value)).run(context -> {
            FailureAnalysis analysis = analysis(context.getStartupFailure());
            assertThat(analysis.getDescription()).contains("Invalid " + key, "application.yml", "1:");
            assertThat(analysis.getAction()).isEqualTo("Change " + key + ".");
        });
    }

    @Test
    void aValueOfTheWrongTypeIsNamed() {
        withOrders()
                .withPropertyValues("pool.max-active=none")
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("under 'pool.max-active'"));
    }

    @Test
    void anUnreachableRequiredServerStopsStartUp() {
        FakeServer server = new FakeServer();
        server.outage = "Connection refused";
        core().withBean("orders", FakeServer.class, () -> server)
                .withPropertyValues("pool.max-wait=200ms")
                .withInitializer(yaml("pool.required: true"))
                .run(context -> {
                    FailureAnalysis analysis = analysis(context.getStartupFailure());
                    assertThat(analysis.getDescription())
                            .contains("fake:1", "Connection refused", "application.yml", "1:16");
                    assertThat(analysis.getAction()).contains("set pool.required to false");
                });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
      pool.max-wait: 5                               | 5s for seconds, or 5ms
      pool.max-lifetime: 1800                        | 1800s for seconds
      pool.fastdfs.network-timeout: 30               | 30s for seconds
      pool.fastdfs.connect-timeout: 60               | 60s for seconds, or 60ms
      pool.fastdfs.connect-timeout: ${UNSET:60}      | 60s for seconds, or 60ms
      pool.fastdfs.keepalive: 60                     | 60s for seconds
      pool.keep-alive: 60                            | connpool.prefix
      pool.fastdfs.secret-key: 01234567              | in quotes
      pool.fastdfs.secret-key: ${NO_SUCH_VARIABLE}   | Define the variable
      pool.fastdfs.address-map.10.0.0.1:23000: host  | in brackets
      pool.fastdfs.web-url: ['::1']                  | starts with a bracket
      pool.max-active: [4]                           | on one line
      pool.fastdfs.trackers: {host: a, port: 1}      | on one line
      """)
    void anAmbiguousValueIsRefusedWithTheRemedy(String line, String remedy) {
        Contexts.withClientKeys()
                .withInitializer(yaml(line))
                .withUserConfiguration(BindsFastDfs.class)
                .run(context -> {
                    FailureAnalysis analysis = analysis(context.getStartupFailure());
                    assertThat(analysis.getAction()).contains(remedy);
                    assertThat(analysis.getDescription())
                            .contains("application.yml")
                            .doesNotContain("1234567", "342391");
                });
    }

    @ParameterizedTest
    @CsvSource({
        "pool.max-activ, pool.max-active",
        "pool.maxActvie, pool.max-active",
        "pool.max.active, pool.max-active",
        "pool.max-wait-ms, pool.max-wait",
        "pool.trackers, pool.fastdfs.trackers",
        "pool.fastdfs.tracker, pool.fastdfs.trackers",
        "pool.fastdfs.tracker-list[0], pool.fastdfs.trackers",
        "pool.fastdfs.trakcers[1], pool.fastdfs.trackers",
        "pool.fastfds.trackers, pool.fastdfs.trackers",
        "pool.ssdb.adress, pool.ssdb.address",
        "pool.instances.orders.ini-size, pool.instances.orders.init-size",
        "pool.instance.orders.init-size, pool.instances.orders.init-size"
    })
    void aNearMissIsRefusedWithTheKeyThatWasMeant(String written, String meant) {
        withOrders()
                .withInitializer(yaml("\n" + written + ": 3"))
                .run(context -> assertThat(analysis(context.getStartupFailure()).getDescription())
                        .contains("Did you mean " + meant + "?", "application.yml", "2:"));
    }

    @Test
    void aBareNumberThatCouldBeEitherUnitGetsAWarning(CapturedOutput output) {
        withOrders()
                .withPropertyValues("pool.max-wait=300", "pool.max-lifetime=86400", "pool.open-timeout=3000")
                .run(context ->
                        assertThat(pool(context, "orders").settings().maxWait()).hasMillis(300));
        assertThat(output.getAll())
                .contains("300s for seconds", "86400s for seconds")
                .doesNotContain("3000s");
    }

    @Test
    void anOverriddenValueIsNotJudged() {
        withOrders()
                .withInitializer(yaml("pool.max-wait: 5"))
                .withInitializer(variables(Map.of("POOL_MAX_WAIT", "5s")))
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void aMovedPrefixIsCheckedAndNamedInReports() {
        var moved = withOrders().withPropertyValues("connpool.prefix=my.pools");
        moved.withPropertyValues("my.pools.instances.orders.max-activ=3")
                .run(context -> assertThat(analysis(context.getStartupFailure()).getDescription())
                        .contains("Did you mean my.pools.instances.orders.max-active?"));
        moved.withPropertyValues("my.pools.max-active=0")
                .run(context -> assertThat(analysis(context.getStartupFailure()).getAction())
                        .isEqualTo("Change my.pools.max-active."));
        moved.withPropertyValues("connpool.prefix=My Pools")
                .run(context -> assertThat(analysis(context.getStartupFailure()).getDescription())
                        .contains("Invalid connpool.prefix"));
    }

    @Test
    void aNearMissInAVariableIsRefusedToo() {
        withOrders()
                .withInitializer(variables(Map.of("POOL_MAX_ACTIV", "3")))
                .run(context -> assertThat(analysis(context.getStartupFailure()).getDescription())
                        .contains("POOL_MAX_ACTIV", "pool.max-active?"));
    }

    @Test
    void theApplicationsOwnKeysAreLeftAlone(CapturedOutput output) {
        withOrders()
                .withPropertyValues(
                        "pool.size=1",
                        "pool.max-size=1",
                        "pool.core-size=1",
                        "pool.max-idle=1",
                        "pool.timeout=1",
                        "pool.name=x",
                        "pool.keep-alive-seconds=1",
                        "pool.threads.max-active=1",
                        "pool.required.size=1",
                        "pool.servers[0].host=x",
                        "pool.a.b[0].c=x",
                        "pool.names.中文.size=1",
                        "pool.routes[/a.b].size=1",
                        "pool[0]=x",
                        "pool.instances=3")
                .withInitializer(variables(Map.of("POOL", "blue", "POOL_SIZE", "1", "POOL_SSDB_SERVICE_PORT", "1")))
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output).doesNotContain("Ignoring");
    }

    @Test
    void theKeyCheckCanBeSwitchedOff() {
        withOrders()
                .withPropertyValues("pool.max-users=3", "pool.check-keys=false")
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void keysInOurSectionsThatNothingReadsAreWarnedOf(CapturedOutput output) {
        withOrders()
                .withPropertyValues(
                        "pool.instances.order.max-active=3",
                        "pool.instances.orders.init-size=1",
                        "pool.fastdfs.bucket=x")
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output.getAll())
                .containsPattern("Ignoring pool.instances.order.max-active .*pool.instances.orders")
                .contains("Ignoring pool.fastdfs.bucket")
                .doesNotContain("Ignoring pool.instances.orders");
    }

    @Configuration(proxyBeanMethods = false)
    static class Orders {
        @Bean
        FakeServer orders() {
            return new FakeServer();
        }
    }

    @Configuration(proxyBeanMethods = false)
    static class BindsFastDfs {
        @Bean
        ConnectionPool<?> files(PoolSettingsBinder binder, FastDfsProperties properties) {
            return binder.create(properties, settings -> ConnectionPool.create("files", new FakeServer(), settings));
        }
    }
}
