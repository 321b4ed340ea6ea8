package dev.connpool.autoconfigure;

import static dev.connpool.autoconfigure.Contexts.core;
import static dev.connpool.autoconfigure.Contexts.pool;
import static dev.connpool.autoconfigure.Contexts.withOrders;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.core.ConnectionFactory;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class StartAndStopTest {

    @Test
    void poolsOpenTheirFirstConnectionsInParallel() {
        CountDownLatch bothOpening = new CountDownLatch(2);
        ConnectionFactory<String> waitsForTheOther = () -> {
            bothOpening.countDown();
            bothOpening.await();
            return "open";
        };
        core().withBean("a", ConnectionFactory.class, () -> waitsForTheOther)
                .withBean("b", ConnectionFactory.class, () -> waitsForTheOther)
                .withPropertyValues("pool.required=true")
                .run(context -> {
                    assertThat(pool(context, "a").stats().idle()).isEqualTo(1);
                    assertThat(pool(context, "b").stats().idle()).isEqualTo(1);
                });
    }

    @Test
    void stopClosesTheConnectionsAndStartOpensNewOnes() {
        withOrders().withPropertyValues("pool.init-size=2").run(context -> {
            FakeServer server = context.getBean(FakeServer.class);

            context.stop();
            assertThat(server.opened)
                    .hasSize(2)
                    .allSatisfy(link -> assertThat(link.closes).hasValue(1));

            context.start();
            assertThat(server.opened).hasSize(4);
            assertThat(pool(context, "orders").stats().idle()).isEqualTo(2);
        });
    }
}
