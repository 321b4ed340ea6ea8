package dev.connpool.core;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.core.FakeServer.Connection;
import dev.connpool.core.PoolFixture.Background;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Real threads borrow, give up and discard while the list of servers changes. */
@SuppressWarnings("ThreadPriorityCheck") // Yielding only varies the interleavings.
class BalancedPoolRaceTest {
    private final List<FakeServer> servers =
            Stream.generate(FakeServer::new).limit(4).toList();

    @ParameterizedTest
    @EnumSource
    void noConnectionIsSharedOrLost(BalancedPool.Policy policy) {
        try (BalancedPool<Integer, Connection> pool = BalancedPool.<Integer, Connection>builder(
                        "race", List.of(0, 1, 2), servers::get)
                .settings(PoolFixture.sized(1, 1).maxWait(ofSeconds(60)).build())
                .policy(policy)
                .build()) {
            IntStream.range(0, 8)
                    .mapToObj(seed -> PoolFixture.inBackground(() -> work(pool, new Random(seed))))
                    .toList()
                    .forEach(Background::result);
            PoolFixture.until(() -> pool.stats().busy() == 0 && pool.stats().waiters() == 0);
        }
        assertThat(servers.stream().flatMap(it -> it.connections.stream()))
                .allSatisfy(it -> assertThat(it.closes).hasValue(1));
    }

    private static boolean work(BalancedPool<Integer, Connection> pool, Random random) {
        for (int i = 0; i < 500; i++) {
            switch (random.nextInt(20)) {
                case 0 -> pool.setServers(List.of(random.nextInt(4), random.nextInt(4), random.nextInt(4)));
                case 1 -> pool.acquire().discard();
                case 2, 3 -> pool.tryAcquire().ifPresent(BalancedPoolRaceTest::use);
                case 4, 5, 6 -> {
                    CompletableFuture<Lease<Connection>> borrow = pool.acquireAsync(ofMillis(1));
                    Thread.yield();
                    if (!borrow.cancel(false) && !borrow.isCompletedExceptionally()) {
                        use(borrow.join());
                    }
                }
                default -> use(pool.acquire());
            }
        }
        return true;
    }

    private static void use(Lease<Connection> lease) {
        try (lease) {
            assertThat(lease.get().holders.incrementAndGet()).isOne();
            Thread.yield();
            assertThat(lease.get().isClosed()).isFalse();
            lease.get().holders.decrementAndGet();
        }
    }
}
