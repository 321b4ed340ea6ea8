package dev.connpool.autoconfigure;

import static dev.connpool.autoconfigure.Contexts.core;
import static dev.connpool.autoconfigure.Contexts.pool;
import static dev.connpool.autoconfigure.Contexts.withOrders;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import dev.connpool.autoconfigure.FakeServer.Link;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolClosedException;
import dev.connpool.core.PoolOwner;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.ThreadBoundPool;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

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
    void allPoolsStopLendingTogetherAndEachWaitsForItsOwnCalls() {
        withOrders().withBean("stock", FakeServer.class, FakeServer::new).run(context -> {
            List<ConnectionPool<Link>> pools = List.of(pool(context, "orders"), pool(context, "stock"));
            List<Lease<Link>> leases =
                    pools.stream().map(ConnectionPool::acquire).toList();

            CompletableFuture<Void> closing = CompletableFuture.runAsync(context::close);
            await().until(() -> pools.stream().noneMatch(PoolOwner::isAvailable));

            assertThat(pools)
                    .allSatisfy(pool ->
                            assertThatExceptionOfType(PoolClosedException.class).isThrownBy(pool::acquire));
            assertThat(leases)
                    .allSatisfy(lease -> assertThat(lease.get().closes).hasValue(0));
            leases.forEach(Lease::close);
            closing.get(20, TimeUnit.SECONDS);
        });
    }

    @Test
    void aTaskThatShutdownAwaitsCanStillBorrow() {
        CountDownLatch destroying = new CountDownLatch(1);
        ThreadPoolTaskExecutor executor = new ThreadPoolTaskExecutor() {
            @Override
            public void destroy() {
                destroying.countDown();
                super.destroy();
            }
        };
        executor.setWaitForTasksToCompleteOnShutdown(true);
        executor.setAwaitTerminationSeconds(20);
        // Created before the pool, and so by Spring's own order destroyed after it.
        withOrders().withBean(ThreadPoolTaskExecutor.class, () -> executor).run(context -> {
            ConnectionPool<Link> pool = pool(context, "orders");
            Future<Link> task = executor.submit(() -> {
                destroying.await();
                return pool.execute(link -> link);
            });
            context.close();
            assertThat(task.get().closes).hasValue(1);
        });
    }

    @Test
    void aPoolThatAnotherNeedsOutlivesIt() {
        withOrders().withUserConfiguration(Tunnel.class).run(context -> {
            ConnectionPool<Link> orders = pool(context, "orders");
            context.close();
            assertThat(orders.stats().borrows()).isEqualTo(1);
            assertThat(orders.isAvailable()).isFalse();
        });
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

    @Configuration(proxyBeanMethods = false)
    static class Tunnel {
        @Bean
        ConnectionFactory<AutoCloseable> tunnel(ConnectionPool<Link> ordersPool) {
            return () -> () -> ordersPool.acquire().close();
        }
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
