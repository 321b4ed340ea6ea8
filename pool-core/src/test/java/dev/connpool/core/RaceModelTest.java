package dev.connpool.core;

import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Lincheck explores the interleavings of each race on the real pool. Whatever the race, no connection has two holders or
 * is closed twice, the limit holds, every waiter is answered, and the whole capacity is there afterwards.
 */
@Timeout(value = 30, unit = TimeUnit.MINUTES)
class RaceModelTest {
    private static final int INTERLEAVINGS = Integer.getInteger("interleavings", 60);

    private static final class Token {
        final AtomicInteger holders = new AtomicInteger();
        volatile boolean closed;
    }

    private static final class World implements ConnectionFactory<Token> {
        final InlineScheduler clock = new InlineScheduler();
        final AtomicInteger open = new AtomicInteger();
        final SlotPool<Token> pool;
        volatile int limit;
        volatile Throwable violation;

        World(PoolSettings.Builder builder) {
            PoolSettings settings = builder.build();
            limit = settings.maxActive();
            pool = SlotPool.create("raced", this, settings, clock);
            // A first borrow takes the lock. The later ones, which do not, are the interesting ones.
            borrowAll();
        }

        @Override
        public Token open() {
            require(open.incrementAndGet() <= limit, "max-active was exceeded");
            return new Token();
        }

        @Override
        public void close(Token token) {
            require(!token.closed, "closed twice");
            require(token.holders.get() == 0, "closed under its borrower");
            token.closed = true;
            open.decrementAndGet();
        }

        void require(boolean condition, String otherwise) {
            if (!condition) {
                violation = new AssertionError(otherwise);
            }
        }

        void use(Lease<Token> lease) {
            Token token = lease.get();
            require(token.holders.incrementAndGet() == 1, "two holders");
            require(!token.closed, "lent after it was closed");
            token.holders.decrementAndGet();
            lease.close();
        }

        void borrow() {
            use(pool.acquire());
        }

        void borrowAll() {
            List<Lease<Token>> leases = new ArrayList<>();
            for (int i = 0; i < pool.settings().maxActive(); i++) {
                leases.add(pool.acquire());
            }
            require(pool.tryAcquire().isEmpty(), "lent more than max-active");
            leases.forEach(this::use);
        }

        void race(Runnable... actors) {
            List<Thread> threads = new ArrayList<>();
            for (Runnable actor : actors) {
                threads.add(new Thread(() -> {
                    try {
                        actor.run();
                    } catch (RuntimeException e) {
                        violation = e;
                    }
                }));
            }
            threads.forEach(Thread::start);
            for (Thread thread : threads) {
                try {
                    thread.join();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }
        }

        void verify() {
            if (pool.isAvailable()) {
                borrowAll();
                pool.beginClose(Duration.ZERO);
            }
            require(open.get() == 0, "a connection was never closed");
            if (violation != null) {
                throw new AssertionError(violation);
            }
        }
    }

    private static void check(PoolSettings.Builder settings, Consumer<World> scenario) {
        Lincheck.runConcurrentTest(INTERLEAVINGS, () -> {
            World world = new World(settings);
            scenario.accept(world);
            world.verify();
        });
    }

    private static PoolSettings.Builder size(int size) {
        return PoolFixture.sized(size, size);
    }

    @Test
    void returnAgainstEnqueue() {
        check(size(1), world -> world.race(world.pool.acquire()::close, world::borrow));
    }

    @Test
    void threeBorrowersTakeTurns() {
        check(size(1), world -> {
            Runnable twice = () -> {
                world.borrow();
                world.borrow();
            };
            world.race(twice, twice, world::borrow);
        });
    }

    @Test
    void handOffAgainstTimeout() {
        check(
                size(1),
                world -> world.race(world.pool.acquire()::close, world::borrow, () -> {
                    try {
                        world.use(world.pool.acquire(ofNanos(1)));
                    } catch (PoolTimeoutException allowed) {
                        // Either answer is right, as long as the slot is not lost.
                    }
                }));
    }

    @Test
    void handOffAgainstInterrupt() {
        check(
                size(1),
                world -> world.race(world.pool.acquire()::close, () -> {
                    Thread.currentThread().interrupt();
                    try {
                        world.borrow();
                    } catch (PoolException allowed) {
                        // As above.
                    }
                    world.require(Thread.interrupted(), "the interrupt flag was lost");
                }));
    }

    @Test
    void evictionAgainstBorrowAndReturn() {
        check(size(1), world -> {
            Lease<Token> lease = world.pool.acquire();
            Token old = lease.get();
            lease.close();
            world.race(world::borrow, () -> {
                world.pool.evictAll();
                Lease<Token> next = world.pool.acquire();
                world.require(next.get() != old, "lent after evictAll");
                world.use(next);
            });
        });
    }

    @Test
    void housekeeperAgainstAWaiterForTheOnlySlot() {
        check(size(1), world -> world.race(() -> world.clock.tickAfter(ofSeconds(2)), world::borrow));
    }

    @Test
    void twoClosesOfOneLeaseAgainstTheNextBorrower() {
        check(size(1), world -> {
            Lease<Token> lease = world.pool.acquire();
            world.race(lease::close, () -> {
                lease.close();
                Lease<Token> next = world.pool.acquire();
                world.require(world.pool.tryAcquire().isEmpty(), "a stale close freed the next lease");
                world.use(next);
            });
        });
    }

    @Test
    void aFlagOnALentSlotAgainstItsReturn() {
        check(size(2), world -> world.race(world.pool.acquire()::discard, world.pool.acquire()::close, world::borrow));
    }

    @Test
    void forcedCloseAgainstALateReturn() {
        check(size(1), world -> {
            Lease<Token> lease = world.pool.acquire();
            world.race(lease::close, () -> {
                world.pool.beginClose(Duration.ZERO);
                world.clock.runOneDueSoon();
                world.clock.runOneDueSoon();
            });
        });
    }

    @Test
    void closingALeakAgainstItsReturnAndTheNextBorrower() {
        check(size(1).leakThreshold(ofSeconds(1)).closeLeaks(true), world -> {
            Lease<Token> leak = world.pool.acquire();
            world.clock.tickAfter(ofSeconds(1));
            world.race(() -> world.clock.tickAfter(ofSeconds(1)), () -> {
                leak.close();
                world.borrow();
            });
        });
    }

    @Test
    void resizeAgainstBorrowDiscardAndEviction() {
        check(
                size(2),
                world -> world.race(world.pool.acquire()::discard, world::borrow, () -> {
                    world.pool.resize(1);
                    world.pool.evictAll();
                }));
    }

    @Test
    void forgettingAServerAgainstABorrowFromIt() {
        check(size(1), world -> {
            world.limit = 3; // the world's own pool, the forgotten one and its successor
            KeyedPool<String, Token> keyed = new KeyedPool<>(
                    "keyed", key -> world, size(1).idleTimeout(ofSeconds(1)).build(), world.clock);
            keyed.acquire("a").close();
            world.clock.tickAfter(ofSeconds(1));
            world.race(() -> world.clock.tickAfter(ofSeconds(1)), () -> world.use(keyed.acquire("a")));
            keyed.close();
        });
    }

    @Test
    void closeAgainstBorrow() {
        check(
                size(1),
                world -> world.race(() -> world.pool.beginClose(ofSeconds(30)), () -> {
                    try {
                        world.borrow();
                    } catch (PoolClosedException allowed) {
                        // Either answer is right, as long as the connection is closed once, and after its use.
                    }
                }));
    }
}
