package dev.connpool.autoconfigure;

import static dev.connpool.autoconfigure.Contexts.analysis;
import static dev.connpool.autoconfigure.Contexts.core;
import static dev.connpool.autoconfigure.Contexts.pool;
import static dev.connpool.autoconfigure.Contexts.variables;
import static dev.connpool.autoconfigure.Contexts.withOrders;
import static dev.connpool.autoconfigure.Contexts.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.connpool.autoconfigure.FakeServer.Link;
import dev.connpool.autoconfigure.actuate.PoolMetricsAutoConfiguration;
import dev.connpool.core.BalancedPool;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.ServerAddress;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.MapPropertySource;

class SeveralServersTest {

    private static final String SERVERS = "pool.instances.search.servers";

    private final ApplicationContextRunner runner = core().withUserConfiguration(Search.class);

    @Configuration(proxyBeanMethods = false)
    static class Search {
        @Bean
        ConnectionFactoryProvider<Link> search() {
            return server -> factoryFor(server.host(), server.port());
        }

        @Bean
        Injected injected(ConnectionPool<Link> pool, BalancedPool<ServerAddress, Link> balanced) {
            return new Injected(pool, balanced);
        }

        private static FakeServer factoryFor(String host, int port) {
            FakeServer server = new FakeServer(host + ":" + port);
            server.outage = host.equals("down") ? "refused" : null;
            return server;
        }
    }

    record Injected(ConnectionPool<Link> pool, BalancedPool<ServerAddress, Link> balanced) {}

    private static List<String> fourCalls(ApplicationContext context) {
        return Stream.generate(() -> pool(context, "search").execute(link -> link.server.server()))
                .limit(4)
                .toList();
    }

    @Test
    void aListOfServersAndOneBeanMakeABalancedPool() {
        runner.withInitializer(yaml("""
                        pool:
                          instances:
                            search:
                              servers: [a:1, b:2]
                              max-active: 3
                        """)).run(context -> {
            Injected injected = context.getBean(Injected.class);
            assertThat(injected.pool()).isSameAs(injected.balanced());
            assertThat(context.getBean(Pools.class).get("search")).isSameAs(injected.pool());
            assertThat(injected.pool().stats().maxActive()).isEqualTo(6);
            assertThat(fourCalls(context)).containsExactly("a:1", "b:2", "a:1", "b:2");
        });
    }

    @Test
    void variablesCanGiveTheServersAndThePolicy() {
        runner.withInitializer(variables(Map.of(
                        "POOL_INSTANCES_SEARCH_SERVERS", "down:1, B:2 ,c:3\n",
                        "POOL_INSTANCES_SEARCH_POLICY", "in-order ")))
                .run(context -> assertThat(fourCalls(context)).containsOnly("b:2"));
    }

    @Test
    void metersAreByServerAndFollowARefreshedList() {
        Map<String, Object> remote = new HashMap<>(Map.of(SERVERS, "a:1,down:1"));
        MeterRegistry meters = new SimpleMeterRegistry();
        runner.withConfiguration(AutoConfigurations.of(PoolMetricsAutoConfiguration.class))
                .withInitializer(context ->
                        context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("remote", remote)))
                .run(context -> {
                    context.getBeansOfType(MeterBinder.class).values().forEach(binder -> binder.bindTo(meters));
                    assertThat(up(meters)).containsOnly(entry("a:1", 1.0), entry("down:1", 0.0));
                    assertThat(pool(context, "search").isAvailable()).isTrue();

                    for (String servers : List.of("b:2", "c:no")) {
                        remote.put(SERVERS, servers);
                        context.publishEvent(new EnvironmentChangeEvent(context, Set.of(SERVERS)));
                        assertThat(fourCalls(context)).containsOnly("b:2");
                        assertThat(up(meters)).containsOnly(entry("b:2", 1.0));
                    }
                });
    }

    private static Map<String, Double> up(MeterRegistry meters) {
        return meters.get("pool.up").gauges().stream()
                .collect(Collectors.toMap(gauge -> gauge.getId().getTag("server"), Gauge::value));
    }

    @ParameterizedTest
    @CsvSource({
        "max-active=2, Invalid pool.instances.search.servers: servers is empty",
        "servers=a, malformed address 'a'",
        "server=a:1, Did you mean pool.instances.search.servers?",
        "servers=down:1, A required server cannot be reached"
    })
    void aMistakeIsReportedByItsKey(String setting, String report) {
        runner.withPropertyValues("pool.required=true", "pool.max-wait=200ms", "pool.instances.search." + setting)
                .run(context -> assertThat(analysis(context.getStartupFailure()).getDescription())
                        .contains(report));
    }

    @Test
    void serversForAPlainFactoryAreRefused() {
        withOrders()
                .withPropertyValues("pool.instances.orders.servers=a:1")
                .run(context -> assertThat(analysis(context.getStartupFailure()).getAction())
                        .contains("ConnectionFactoryProvider"));
    }
}
