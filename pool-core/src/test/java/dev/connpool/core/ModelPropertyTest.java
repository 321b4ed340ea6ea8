package dev.connpool.core;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.core.FakeServer.Connection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

/** Random operations, checked after each against a model that is just a limit and a list of live leases. */
class ModelPropertyTest {

    enum Operation {
        BORROW,
        BORROW_AGAIN,
        BORROW_ASYNC,
        RETURN,
        DISCARD,
        END_STALE_LEASE,
        EVICT,
        SUSPEND,
        RESUME,
        RESIZE,
        RESTART_SERVER,
        PASS_TIME
    }

    private static final class Model {
        final TestScheduler clock = new TestScheduler();
        final FakeServer server = new FakeServer();
        final List<Lease<Connection>> live = new ArrayList<>();
        final List<Lease<Connection>> ended = new ArrayList<>();
        final Set<Connection> neverAgain = new HashSet<>();
        final Map<Connection, Integer> uses = new HashMap<>();
        final ConnectionPool<Connection> pool;
        int limit = 3;
        long borrows;

        Model(int initSize) {
            PoolSettings settings = PoolFixture.sized(initSize, limit)
                    .maxUses(4)
                    .maxLifetime(ofSeconds(20))
                    .idleTimeout(ofSeconds(5))
                    .keepalive(ofSeconds(3))
                    .leakThreshold(ofDays(1))
                    .build();
            pool = PoolFixture.create("modelled", server, settings, clock);
        }

        void apply(Operation operation, Random random) {
            switch (operation) {
                case BORROW, BORROW_AGAIN -> borrowed(pool.tryAcquire());
                case BORROW_ASYNC -> {
                    CompletableFuture<Lease<Connection>> future = pool.acquireAsync();
                    clock.settle();
                    borrowed(future.cancel(false) ? Optional.empty() : Optional.of(future.join()));
                }
                case SUSPEND -> {
                    neverAgain.addAll(server.connections);
                    var unused = pool.suspend();
                }
                case RESUME -> pool.resume().join();
                case RETURN -> end(random, Lease::close);
                case DISCARD ->
                    end(random, lease -> {
                        neverAgain.add(lease.get());
                        lease.discard();
                    });
                case END_STALE_LEASE -> ended.forEach(random.nextBoolean() ? Lease::close : Lease::discard);
                case EVICT -> {
                    neverAgain.addAll(server.connections);
                    pool.evictAll();
                }
                case RESIZE -> {
                    limit = 1 + random.nextInt(5);
                    pool.resize(limit);
                }
                case RESTART_SERVER -> {
                    List<Connection> lent = live.stream().map(Lease::get).toList();
                    server.connections.stream().filter(it -> !lent.contains(it)).forEach(it -> {
                        it.dead = true;
                        neverAgain.add(it);
                    });
                    clock.advance(ofSeconds(1));
                }
                case PASS_TIME -> clock.advance(ofMillis(random.nextInt(8000)));
            }
            clock.settle();
        }

        private void borrowed(Optional<Lease<Connection>> lease) {
            assertThat(lease.isPresent()).isEqualTo(live.size() < limit);
            lease.ifPresent(it -> {
                assertThat(neverAgain).doesNotContain(it.get());
                assertThat(uses.merge(it.get(), 1, Integer::sum)).isLessThanOrEqualTo(4);
                live.add(it);
                borrows++;
            });
        }

        private void end(Random random, Consumer<Lease<Connection>> how) {
            if (!live.isEmpty()) {
                Lease<Connection> lease = live.remove(random.nextInt(live.size()));
                how.accept(lease);
                ended.add(lease);
            }
        }

        void verify() {
            PoolStats stats = pool.stats();
            assertThat(stats.busy()).isEqualTo(live.size());
            assertThat(stats.borrows()).isEqualTo(borrows);
            assertThat(server.stillOpen())
                    .isEqualTo(stats.idle() + stats.busy())
                    .isEqualTo(stats.opened() - stats.closed())
                    .isLessThanOrEqualTo(Math.max(limit, live.size()));
            assertThat(live).map(Lease::get).doesNotHaveDuplicates().noneMatch(Connection::isClosed);
        }
    }

    @Property(seed = "20270103", tries = 300)
    void thePoolAgreesWithTheModel(
            @ForAll @IntRange(max = 3) int initSize,
            @ForAll @Size(max = 80) List<Operation> operations,
            @ForAll long seed) {
        Model model = new Model(initSize);
        Random random = new Random(seed);
        for (Operation operation : operations) {
            model.apply(operation, random);
            model.verify();
        }
        model.live.forEach(Lease::close);
        model.pool.close();
        assertThat(model.server.connections)
                .allSatisfy(it -> assertThat(it.closes).hasValue(1));
    }
}
