package dev.connpool.test.spring;

import dev.connpool.test.EmbeddedFastDfs;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.support.DefaultSingletonBeanRegistry;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;

/** Starts the server before the context refreshes, so that conditions already see its address. */
final class EmbeddedFastDfsCustomizerFactory implements ContextCustomizerFactory {

    private static final String NAME = "embeddedFastDfs";

    @Override
    public ContextCustomizer createContextCustomizer(
            Class<?> testClass, List<ContextConfigurationAttributes> attributes) {
        return new Customizer();
    }

    /** All instances are equal, which lets test classes share a cached context. */
    private record Customizer() implements ContextCustomizer {

        @Override
        public void customizeContext(ConfigurableApplicationContext context, MergedContextConfiguration config) {
            EmbeddedFastDfs server = EmbeddedFastDfs.start();
            DefaultSingletonBeanRegistry beans = (DefaultSingletonBeanRegistry) context.getBeanFactory();
            beans.registerSingleton(NAME, server);
            // Registered first, so destroyed last: after the client has drained.
            beans.registerDisposableBean(NAME, server::close);
            String prefix = context.getEnvironment()
                    .getProperty("connpool.prefix", "pool")
                    .strip();
            context.getEnvironment()
                    .getPropertySources()
                    .addFirst(new MapPropertySource(
                            NAME, Map.of(prefix + ".fastdfs.trackers", server.trackerAddresses())));
        }
    }
}
