package dev.connpool.autoconfigure;

import static dev.connpool.autoconfigure.Contexts.core;
import static dev.connpool.autoconfigure.Contexts.pool;
import static dev.connpool.autoconfigure.Contexts.withOrders;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.connpool.autoconfigure.FakeServer.Link;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.ForwardingPoolOwner;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolOwner;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.ThreadBoundPool;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

class DrainTest {

    @Test
    void closingTheContextWaitsForABorrowerAndClosesEachConnectionOnce() {
        withOrders().withPropertyValues("pool.init-size=3").run(context -> {
            FakeServer server = context.getBean(FakeServer.class);
            ConnectionPool<Link> pool = pool(context, "orders");
            Lease<Link> lease = pool.acquire();

            CompletableFuture<Void> closing = CompletableFuture.runAsync(context::close);
            await().until(() -> pool.stats().closed() == 2);
            assertThat(closing).isNotDone();
            assertThat(lease.get().closes).hasValue(0);
            lease.close();

            closing.get(20, TimeUnit.SECONDS);
            assertThat(server.opened)
                    .hasSize(3)
                    .allSatisfy(link -> assertThat(link.closes).hasValue(1));
        });
    }

    @Test
    void aBeanCanStillBorrowWhileItIsDestroyed() {
        withOrders().withUserConfiguration(LastWords.class).run(context -> {
            ConnectionPool<Link> pool = pool(context, "orders");
            context.close();
            assertThat(pool.stats().borrows()).isEqualTo(2);
        });
    }

    @Test
    void aStoppedContextKeepsItsPools() {
        withOrders().run(context -> {
            context.stop();
            assertThat(pool(context, "orders").isAvailable()).isTrue();
        });
    }

    @Test
    void aPoolThatUsesUpTheDeadlineLeavesNoneForTheOthers() {
        List<Duration> granted = new CopyOnWriteArrayList<>();
        core().withBean("a", PoolOwner.class, () -> stuckPool("a", granted))
                .withBean("b", PoolOwner.class, () -> stuckPool("b", granted))
                .withBean("c", PoolOwner.class, () -> stuckPool("c", granted))
                .run(context -> assertThat(granted).isEmpty());
        assertThat(granted).containsExactly(Duration.ofMillis(50), Duration.ZERO, Duration.ZERO);
    }

    @Test
    void aPoolWithNoDestroyMethodIsLeftOpen() {
        try (var shared = ConnectionPool.create(
                "shared", new FakeServer(), PoolSettings.builder().build())) {
            core().withBean("shared", PoolOwner.class, () -> shared, definition -> definition.setDestroyMethodName(""))
                    .run(context ->
                            assertThat(context.getBean(Pools.class).all()).containsOnlyKeys("shared"));
            assertThat(shared.isAvailable()).isTrue();
        }
    }

    /** Has a lease that never comes back, and notes how long its first drain was allowed. */
    private static PoolOwner stuckPool(String name, List<Duration> granted) {
        PoolSettings settings =
                PoolSettings.builder().drainTimeout(Duration.ofMillis(50)).build();
        ConnectionPool<Link> pool = ConnectionPool.create(name, new FakeServer(), settings);
        pool.acquire();
        return new ForwardingPoolOwner(pool) {
            @Override
            public void close(Duration drainTimeout) {
                if (pool.isAvailable()) {
                    granted.add(drainTimeout);
                }
                super.close(drainTimeout);
            }
        };
    }

    @Configuration(proxyBeanMethods = false)
    static class LastWords {
        // Beans are destroyed last to first, unless one depends on another.
        @Bean
        DisposableBean throughPools(Pools pools) {
            return () -> pools.get("orders").pools().get(0).acquire().close();
        }

        @Bean
        DisposableBean direct(ConnectionPool<Link> ordersPool) {
            return () -> ordersPool.acquire().close();
        }

        @Bean
        ConnectionPool<Link> decorator(ConnectionPool<Link> ordersPool) {
            return ThreadBoundPool.of(ordersPool);
        }
    }
}
