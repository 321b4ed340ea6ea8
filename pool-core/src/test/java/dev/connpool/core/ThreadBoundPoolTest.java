package dev.connpool.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ThreadBoundPoolTest {
    private static final class Numbers implements ConnectionFactory<Integer> {
        private final AtomicInteger opened = new AtomicInteger();

        @Override
        public Integer open() {
            return opened.incrementAndGet();
        }

        @Override
        public boolean isBroken(Integer connection, Throwable failure) {
            return failure instanceof IOException;
        }
    }

    @AutoClose
    private final ConnectionPool<Integer> pool = create(PoolSettings.builder());

    @Test
    void everyKindOfNestedBorrowSharesTheOnlyConnection() {
        try (Lease<Integer> outer = pool.acquire()) {
            try (Lease<Integer> plain = pool.acquire();
                    Lease<Integer> timed = pool.acquire(Duration.ZERO);
                    Lease<Integer> tried = pool.tryAcquire().orElseThrow()) {
                assertThat(new int[] {plain.get(), timed.get(), tried.get(), current()})
                        .containsOnly(1);
            }
            assertThat(outer.get()).isOne();
            assertThat(CompletableFuture.supplyAsync(pool::tryAcquire).join()).isEmpty();
        }
        assertThat(pool.stats().busy()).isZero();
        assertThat(pool.stats().borrows()).isOne();
    }

    @Test
    void anEndedInnerLeaseHasNoMoreEffect() {
        try (Lease<Integer> outer = pool.acquire()) {
            Lease<Integer> inner = pool.acquire();
            inner.close();
            inner.close();
            inner.discard();
            assertThatIllegalStateException().isThrownBy(inner::get);
            assertThat(outer.get()).isOne();
        }
    }

    @Test
    void theOutermostCloseEndsAForgottenInnerLease() {
        Lease<Integer> outer = pool.acquire();
        Lease<Integer> inner = pool.acquire();
        outer.close();
        try (Lease<Integer> next = pool.acquire()) {
            assertThatIllegalStateException().isThrownBy(inner::get);
            inner.discard();
            outer.close();
            assertThat(next.get()).isOne();
            assertThat(current()).isOne();
        }
    }

    @Test
    void anInnerDiscardEndsTheSharingAndFreesTheCapacity() {
        try (Lease<Integer> outer = pool.acquire()) {
            pool.acquire().discard();
            assertThatIllegalStateException().isThrownBy(outer::get);
            assertThat(current()).isEqualTo(2);
        }
        assertThat(pool.stats().busy()).isZero();
    }

    @Test
    void theFactoryJudgesAFailureInANestedCallback() {
        assertThat(currentAfterNested(new IllegalArgumentException("harmless"))).isOne();
        assertThat(currentAfterNested(new IOException("timed out"))).isEqualTo(2);
    }

    @Test
    void nothingIsKeptOnceAnyThreadHasClosedTheLease() {
        Lease<Integer> lease = pool.acquire();
        WeakReference<Object> kept = new WeakReference<>(lease);
        CompletableFuture.runAsync(lease::close).join();
        lease = null;
        await().until(() -> {
            System.gc();
            return kept.get() == null;
        });
        assertThat(pool.stats().busy()).isZero();
    }

    @Test
    void aLeaseThatThePoolTookAwayIsNotShared() {
        try (ConnectionPool<Integer> strict = create(
                PoolSettings.builder().leakThreshold(Duration.ofMillis(300)).closeLeaks(true))) {
            Lease<Integer> leaked = strict.acquire();
            await().untilAsserted(() -> assertThatIllegalStateException().isThrownBy(leaked::get));
            try (Lease<Integer> fresh = strict.acquire()) {
                assertThat(fresh.get()).isEqualTo(2);
            }
        }
    }

    @Test
    void anInnerLeaseKeepsTheConnectionWhenAnotherThreadClosesTheOutermost() {
        Lease<Integer> outer = pool.acquire();
        try (Lease<Integer> inner = pool.acquire()) {
            CompletableFuture.runAsync(outer::close).join();
            assertThatIllegalStateException().isThrownBy(outer::get);
            outer.discard();
            assertThat(inner.get()).isOne();
            assertThat(CompletableFuture.supplyAsync(pool::tryAcquire).join()).isEmpty();
        }
        assertThat(pool.stats().busy()).isZero();
        assertThat(current()).isOne();
    }

    @Test
    void soDoesOneThatWasHandedToAnotherThreadOrIsInACallback() {
        Lease<Integer> outer = pool.acquire();
        try (Lease<Integer> inner = pool.acquire()) {
            CompletableFuture.runAsync(inner::get).join();
            outer.close();
            assertThat(pool.stats().busy()).isOne();
        }
        Lease<Integer> second = pool.acquire();
        int busyInCallback = pool.execute(connection -> {
            second.close();
            return pool.stats().busy();
        });
        assertThat(busyInCallback).isOne();
        assertThat(pool.stats().busy()).isZero();
    }

    @Test
    void anEvictionNeverTakesTheConnectionOfAnOuterLease() {
        try (Lease<Integer> transaction = pool.acquire()) {
            pool.evictAll();
            assertThat(current()).isOne();
            assertThat(transaction.get()).isOne();
        }
        assertThat(current()).isEqualTo(2);
    }

    @Test
    void anEvictionDoesNotSplitACallback() {
        int nested = pool.execute(outer -> {
            pool.evictAll();
            return current();
        });
        assertThat(nested).isOne();
        assertThat(current()).isEqualTo(2);
    }

    @Test
    void thePoolJudgesWhatIsStale() {
        try (ConnectionPool<Object> plain =
                        ThreadBoundPool.of(ConnectionPool.create("plain", Object::new, pool.settings()));
                Lease<Object> outer = plain.acquire();
                Lease<Object> inner = plain.acquire()) {
            assertThat(outer.discardIfStale(new IllegalArgumentException("own")))
                    .isFalse();
            assertThat(inner.discardIfStale(new IllegalArgumentException("own")))
                    .isFalse();
            assertThat(inner.discardIfStale(new IOException("reset"))).isTrue();
            assertThatIllegalStateException().isThrownBy(outer::get);
        }
    }

    @Test
    void nullArgumentsAreNamedEvenInANestedBorrow() {
        assertThatThrownBy(() -> ThreadBoundPool.of(null)).hasMessage("pool must not be null");
        assertThatThrownBy(() -> pool.execute(outer -> pool.acquire(null)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage("max-wait must not be null");
    }

    private int currentAfterNested(Exception failure) {
        return pool.execute(outer -> {
            assertThatThrownBy(() -> pool.execute(inner -> {
                        throw failure;
                    }))
                    .isSameAs(failure);
            return current();
        });
    }

    private int current() {
        return pool.execute(connection -> connection);
    }

    private static ConnectionPool<Integer> create(PoolSettings.Builder settings) {
        return ThreadBoundPool.of(ConnectionPool.create(
                "numbers", new Numbers(), settings.maxActive(1).build()));
    }
}
