package dev.connpool.autoconfigure;

import static dev.connpool.autoconfigure.Contexts.analysis;
import static dev.connpool.autoconfigure.Contexts.core;
import static dev.connpool.autoconfigure.Contexts.variables;
import static dev.connpool.autoconfigure.Contexts.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.autoconfigure.fastdfs.FastDfsAutoConfiguration;
import dev.connpool.autoconfigure.ssdb.SsdbAutoConfiguration;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolSettings;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.ssdb.SsdbClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** Which clients an application gets. Their definitions are removed before any could dial. */
class ClientConditionsTest {

    private static final String SSDB = "pool.ssdb.address=ssdb.invalid";
    private static final List<String> OTHER_CLIENTS =
            List.of("dev.connpool.jdbc", "dev.connpool.redis", "dev.connpool.ssdb");

    private final ApplicationContextRunner runner = core().withConfiguration(
                    AutoConfigurations.of(FastDfsAutoConfiguration.class, SsdbAutoConfiguration.class));
    private final ApplicationContextRunner starterOnly =
            runner.withClassLoader(new FilteredClassLoader(OTHER_CLIENTS.toArray(String[]::new)));
    private final ApplicationContextRunner withFactory =
            starterOnly.withBean("orders", FakeServer.class, FakeServer::new);

    @Test
    void anApplicationThatPoolsNothingElseGetsFastDfs() {
        assertThat(clientsOf(starterOnly)).containsExactly("fastDfsClient");
    }

    @Test
    void anApplicationWithAnotherOfOurClientsDoesNotEvenIfThatIsOff() {
        assertThat(clientsOf(runner.withPropertyValues("pool.ssdb.enabled=false")))
                .isEmpty();
    }

    @Test
    void anApplicationThatPoolsSomethingElseDoesNot() {
        assertThat(clientsOf(withFactory)).isEmpty();
        assertThat(clientsOf(runner.withPropertyValues(SSDB))).containsExactly("ssdbClient");
        assertThat(clientsOf(starterOnly.withBean(
                        ConnectionPool.class,
                        () -> ConnectionPool.create(
                                "mine", new FakeServer(), PoolSettings.builder().build()))))
                .isEmpty();
    }

    @Test
    void trackersInAnyFormAskForFastDfs() {
        assertThat(List.of(
                        withFactory.withPropertyValues("pool.fastdfs.trackers=a.invalid"),
                        withFactory.withInitializer(yaml("pool.fastdfs.trackers: [a.invalid]")),
                        withFactory.withInitializer(variables(Map.of("POOL_FASTDFS_TRACKERS", "a.invalid"))),
                        withFactory.withInitializer(variables(Map.of("POOL_FASTDFS_TRACKERS_0", "a.invalid"))),
                        withFactory.withPropertyValues("fdfs.tracker-list=a.invalid"),
                        withFactory.withInitializer(yaml("fdfs.trackerList: [a.invalid]")),
                        withFactory.withPropertyValues("connpool.prefix=moved", "fastdfs.tracker_servers=a.invalid"),
                        withFactory.withBean(FastDfsConnectionDetails.class, () -> () -> List.of("a.invalid"))))
                .allSatisfy(application -> assertThat(clientsOf(application)).containsExactly("fastDfsClient"));
    }

    @Test
    void eachClientHasASwitch() {
        ApplicationContextRunner both = runner.withPropertyValues(SSDB, "pool.fastdfs.trackers=a.invalid");
        assertThat(clientsOf(both.withPropertyValues("pool.ssdb.enabled=false")))
                .containsExactly("fastDfsClient");
        assertThat(clientsOf(both.withPropertyValues("pool.fastdfs.enabled=off")))
                .containsExactly("ssdbClient");
        assertThat(clientsOf(starterOnly.withPropertyValues("pool.fastdfs.enabled=false")))
                .isEmpty();
        assertThat(clientsOf(withFactory.withPropertyValues("pool.fastdfs.enabled=true")))
                .containsExactly("fastDfsClient");
    }

    @Test
    void theConditionsFollowAMovedPrefix() {
        assertThat(clientsOf(runner.withPropertyValues(
                        "connpool.prefix=my.pools", SSDB, "my.pools.fastdfs.trackers[0]=a.invalid")))
                .containsExactly("fastDfsClient");
    }

    @Test
    void declaredClientsReplaceOurs() {
        assertThat(clientsOf(runner.withPropertyValues(SSDB, "pool.fastdfs.trackers=a.invalid")
                        .withBean("myFilesClient", FastDfsClient.class)
                        .withBean("myCacheClient", SsdbClient.class)))
                .containsExactlyInAnyOrder("myFilesClient", "myCacheClient");
    }

    @Test
    void anSsdbAddressWithoutTheModuleNamesTheDependency() {
        Contexts.withClientKeys()
                .withClassLoader(new FilteredClassLoader(SsdbClient.class))
                .withPropertyValues(SSDB)
                .run(context -> assertThat(analysis(context.getStartupFailure()).getAction())
                        .contains("dev.connpool:pool-ssdb"));
    }

    private static List<String> clientsOf(ApplicationContextRunner application) {
        List<String> clients = new ArrayList<>();
        BeanFactoryPostProcessor remover = beans -> {
            Stream.of(beans.getBeanDefinitionNames())
                    .filter(name -> name.endsWith("Client"))
                    .forEach(clients::add);
            clients.forEach(((BeanDefinitionRegistry) beans)::removeBeanDefinition);
        };
        application
                .withBean(BeanFactoryPostProcessor.class, () -> remover)
                .run(context -> assertThat(context).hasNotFailed());
        return clients;
    }
}
