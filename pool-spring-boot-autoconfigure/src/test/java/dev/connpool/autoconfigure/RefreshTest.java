package dev.connpool.autoconfigure;

import static dev.connpool.autoconfigure.Contexts.core;
import static dev.connpool.autoconfigure.Contexts.pool;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.autoconfigure.FakeServer.Link;
import dev.connpool.autoconfigure.actuate.PoolMetricsAutoConfiguration;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolOwner;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.ssdb.SsdbClient;
import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.EmbeddedSsdb;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cloud.autoconfigure.ConfigurationPropertiesRebinderAutoConfiguration;
import org.springframework.cloud.autoconfigure.RefreshAutoConfiguration;
import org.springframework.cloud.context.config.annotation.RefreshScope;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.MapPropertySource;

@ExtendWith(OutputCaptureExtension.class)
class RefreshTest {

    private final Map<String, Object> properties = new HashMap<>(Map.of("server", "old:1", "pool.max-active", "3"));
    private final MeterRegistry meters = new SimpleMeterRegistry();

    private final ApplicationContextRunner runner = core().withConfiguration(AutoConfigurations.of(
                    RefreshAutoConfiguration.class,
                    ConfigurationPropertiesRebinderAutoConfiguration.class,
                    PoolMetricsAutoConfiguration.class))
            .withInitializer(context -> context.getEnvironment()
                    .getPropertySources()
                    .addFirst(new MapPropertySource("remote", properties)));
    private final ApplicationContextRunner withOrders = runner.withBean("orders", FakeServer.class, FakeServer::new);

    @Test
    void aChangedSizeOrWaitAppliesToTheRunningPool() {
        withOrders.run(context -> {
            ConnectionPool<Link> pool = pool(context, "orders");
            refresh(context, Map.of("pool.instances.orders.max-active", "5", "pool.max-wait", "7s"));
            assertThat(pool.settings().maxWait()).hasSeconds(7);
            assertThat(pool.stats().maxActive()).isEqualTo(5);

            properties.clear();
            refresh(context, Map.of());
            assertThat(pool.stats().maxActive()).isEqualTo(16);
        });
    }

    @Test
    void aRefreshLeavesAloneWhatItDidNotChange() {
        withOrders.run(context -> {
            pool(context, "orders").resize(9);
            refresh(context, Map.of("pool.max-wait", "7s"));
            assertThat(pool(context, "orders").stats().maxActive()).isEqualTo(9);
        });
    }

    @Test
    void aBadChangeIsReportedAndThePoolGoesOn(CapturedOutput output) {
        withOrders.run(context -> {
            refresh(context, Map.of("pool.max-active", "0"));
            assertThat(pool(context, "orders").stats().maxActive()).isEqualTo(3);
        });
        assertThat(output).contains("Pool 'orders' keeps its settings. Invalid pool.max-active");
    }

    @Test
    void thePoolOfARefreshedFactoryDropsItsOldConnections() {
        runner.withUserConfiguration(ScopedFactory.class).run(context -> {
            ConnectionPool<Link> pool = pool(context, "orders");
            assertThat(pool.execute(link -> link).server.server()).isEqualTo("old:1");
            refresh(context, Map.of("server", "new:1"));
            assertThat(pool.execute(link -> link).server.server()).isEqualTo("new:1");
        });
    }

    @Test
    void aRefreshedPoolTakesOverTheNameAndTheMeters() {
        runner.withUserConfiguration(ScopedPool.class).run(context -> {
            context.getBean(MeterBinder.class).bindTo(meters);
            PoolOwner old = context.getBean(Pools.class).get("orders");

            refresh(context, Map.of("server", "new:1", "pool.max-active", "5"));

            assertThat(old.isAvailable()).isFalse();
            assertThat(context.getBean(Pools.class).all().values())
                    .singleElement()
                    .matches(PoolOwner::isAvailable);
            assertThat(meters.get("pool.max").gauges()).singleElement().satisfies(gauge -> {
                assertThat(gauge.getId().getTag("server")).isEqualTo("new:1");
                assertThat(gauge.value()).isEqualTo(5);
            });
        });
    }

    @Test
    void clientsCanBeRefreshScoped() {
        try (EmbeddedFastDfs cluster = EmbeddedFastDfs.start();
                EmbeddedSsdb ssdb = EmbeddedSsdb.open()) {
            runner.withUserConfiguration(ScopedClients.class)
                    .withPropertyValues("trackers=" + cluster.trackerAddresses(), "ssdb=" + ssdb.address())
                    .run(context -> {
                        FastDfsClient files = context.getBean(FastDfsClient.class);
                        SsdbClient cache = context.getBean(SsdbClient.class);
                        cache.set("id", files.upload(new byte[] {7}, "bin").toString());
                        PoolOwner old = context.getBean(Pools.class).get("fastdfs");

                        refresh(context, Map.of());

                        assertThat(files.download(FileId.parse(cache.get("id").orElseThrow())))
                                .containsExactly(7);
                        assertThat(old.isAvailable()).isFalse();
                        assertThat(context.getBean(Pools.class).all().values())
                                .hasSize(2)
                                .allMatch(PoolOwner::isAvailable);
                    });
        }
    }

    @Configuration(proxyBeanMethods = false)
    static class ScopedClients {
        @Bean
        @RefreshScope
        FastDfsClient files(@Value("${trackers}") String trackers) {
            return FastDfsClient.builder().trackers(trackers).build();
        }

        @Bean
        @RefreshScope
        SsdbClient cache(@Value("${ssdb}") String address) {
            return SsdbClient.builder().address(address).build();
        }
    }

    /** The two steps of Spring Cloud's refresh, after it has reloaded the environment. */
    private void refresh(ApplicationContext context, Map<String, Object> changes) {
        properties.putAll(changes);
        context.publishEvent(new EnvironmentChangeEvent(changes.keySet()));
        context.getBean(org.springframework.cloud.context.scope.refresh.RefreshScope.class)
                .refreshAll();
    }

    @Configuration(proxyBeanMethods = false)
    static class ScopedFactory {
        @Bean
        @RefreshScope
        ConnectionFactory<Link> orders(@Value("${server}") String server) {
            return new FakeServer(server);
        }
    }

    @Configuration(proxyBeanMethods = false)
    static class ScopedPool {
        @Bean
        @RefreshScope
        ConnectionPool<Link> orders(@Value("${server}") String server, PoolSettingsBinder binder) {
            return ConnectionPool.create("orders", new FakeServer(server), binder.settingsFor("orders"));
        }
    }
}
