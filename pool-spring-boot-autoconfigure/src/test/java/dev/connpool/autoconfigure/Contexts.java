package dev.connpool.autoconfigure;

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

    public static ApplicationContextRunner withOrders() {
        return core().withBean("orders", FakeServer.class, FakeServer::new);
    }

    @SuppressWarnings("unchecked")
    public static ConnectionPool<FakeServer.Link> pool(ApplicationContext context, String name) {
        return context.getBean(name + "Pool", ConnectionPool.class);
    }

    static ApplicationContextInitializer<ConfigurableApplicationContext> yaml(String text) {
        var file = new ByteArrayResource(text.getBytes(StandardCharsets.UTF_8), "application.yml");
        return context -> ThrowingSupplier.of(() -> new YamlPropertySourceLoader().load("yaml", file))
                .get()
                .forEach(context.getEnvironment().getPropertySources()::addLast);
    }

    static ApplicationContextInitializer<ConfigurableApplicationContext> variables(Map<String, Object> variables) {
        return context -> context.getEnvironment()
                .getPropertySources()
                .addFirst(new SystemEnvironmentPropertySource("test-systemEnvironment", variables));
    }

    static FailureAnalysis analysis(Throwable failure) {
        return new PoolConfigurationFailureAnalyzer().analyze(failure);
    }
}
