package dev.connpool.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import dev.connpool.autoconfigure.FakeServer.Link;
import dev.connpool.autoconfigure.fastdfs.FastDfsAutoConfiguration;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import dev.connpool.fastdfs.FastDfsClient;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

// Malformed, so that the test fails without dialling anything unless the mock replaces the client.
@SpringBootTest(properties = {"pool.fastdfs.trackers=production:port", "pool.init-size=0"})
@DirtiesContext
class MockedBeansTest {

    @MockitoBean
    private FastDfsClient files;

    @MockitoBean
    private ConnectionFactory<Link> orders;

    @Test
    void aMockedFactoryIsPooledAndAMockedClientIsLeftOutOfHealth(
            @Autowired ConnectionPool<Link> pool, @Autowired Pools pools) throws Exception {
        Link link = new FakeServer().open();
        when(orders.open()).thenReturn(link);

        Link lent = pool.execute(borrowed -> borrowed);
        assertThat(lent).isSameAs(link);
        assertThat(pools.all()).containsOnlyKeys("orders").doesNotContainValue(files);
    }

    @Test
    void aBeanMethodMayReturnAMock() {
        Contexts.core()
                .withBean("files", FastDfsClient.class, () -> mock(FastDfsClient.class))
                .run(context -> {
                    context.stop();
                    context.start();
                    assertThat(context.getBean(Pools.class).all()).containsOnlyKeys("files");
                });
    }

    @Configuration(proxyBeanMethods = false)
    @ImportAutoConfiguration({PoolAutoConfiguration.class, FastDfsAutoConfiguration.class})
    static class Application {
        @Bean
        ConnectionFactory<Link> orders() {
            return new FakeServer();
        }
    }
}
