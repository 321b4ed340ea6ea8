package dev.connpool.autoconfigure;

import dev.connpool.autoconfigure.fastdfs.FastDfsAutoConfiguration;
import dev.connpool.autoconfigure.internal.PoolConfigurationFailureAnalyzer;
import dev.connpool.autoconfigure.ssdb.SsdbAutoConfiguration;
import dev.connpool.core.ConnectionPool;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.util.function.ThrowingSupplier;

/** Ways to start a context and give it settings. None includes the client that defaults to localhost. */
public final class Contexts {

    private Contexts() {}

    public static ApplicationContextRunner core() {
        return new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(PoolAutoConfiguration.class));
    }

    /** With the keys of the clients, but with no FastDFS client until a test enables it and gives it trackers. */
    public static ApplicationContextRunner withClientKeys() {
        return core().withConfiguration(
                        AutoConfigurations.of(FastDfsAutoConfiguration.class, SsdbAutoConfiguration.class))
                .withPropertyValues("pool.fastdfs.enabled=false");
    }

    public static ApplicationContextRunner withOrders() {
        return withClientKeys().withBean("orders", FakeServer.class, FakeServer::new);
    }

    @SuppressWarnings("unchecked")
    public static ConnectionPool<FakeServer.Link> pool(ApplicationContext context, String name) {
        return context.getBean(name + "Pool", ConnectionPool.class);
    }

    public static ApplicationContextInitializer<ConfigurableApplicationContext> yaml(String text) {
        var file = new ByteArrayResource(text.getBytes(StandardCharsets.UTF_8), "application.yml");
        return context -> ThrowingSupplier.of(() -> new YamlPropertySourceLoader().load("yaml", file))
                .get()
                .forEach(context.getEnvironment().getPropertySources()::addLast);
    }

    public static ApplicationContextInitializer<ConfigurableApplicationContext> variables(
            Map<String, Object> variables) {
        return context -> context.getEnvironment()
                .getPropertySources()
                .addFirst(new SystemEnvironmentPropertySource("test-systemEnvironment", variables));
    }

    public static FailureAnalysis analysis(Throwable failure) {
        return new PoolConfigurationFailureAnalyzer().analyze(failure);
    }
}
