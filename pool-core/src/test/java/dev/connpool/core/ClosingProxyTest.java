package dev.connpool.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ClosingProxyTest {
    interface Session extends Closeable {
        int id();

        <T> T run(Callable<T> work) throws Exception;

        Session fluent();

        boolean isClosed();

        default void close(Duration timeout) throws IOException {
            close();
        }

        default void close(int code, String reason) throws IOException {
            close();
        }

        default CompletableFuture<Void> closeAsync() throws IOException {
            close();
            return CompletableFuture.completedFuture(null);
        }

        default void quit() throws IOException {
            close();
        }

        default void hangUp() throws IOException {
            close();
        }

        /** Of a transaction, not of the session. */
        default void abort() {}

        default Cursor cursor() {
            return new Cursor();
        }

        default void close(Cursor cursor) {}

        default Closeable asCloseable() {
            return this;
        }

        default String greeting() {
            return "from the interface";
        }
    }

    record Cursor() {}

    interface Step {
        void on(Session session) throws IOException;
    }

    private static final class RealSession implements Session {
        private final int id;
        private volatile boolean closed;

        RealSession(int id) {
            this.id = id;
        }

        @Override
        public int id() {
            return id;
        }

        @Override
        public <T> T run(Callable<T> work) throws Exception {
            return work.call();
        }

        @Override
        public Session fluent() {
            return this;
        }

        @Override
        public boolean isClosed() {
            return closed;
        }

        @Override
        public String greeting() {
            return "from the class";
        }

        @Override
        public void close() {
            closed = true;
        }
    }

    private static final class Sessions implements ConnectionFactory<RealSession> {
        private final AtomicInteger ids = new AtomicInteger();

        @Override
        public RealSession open() {
            return new RealSession(ids.incrementAndGet());
        }

        @Override
        public boolean isBroken(RealSession session, Throwable failure) {
            return failure instanceof IOException;
        }
    }

    @AutoClose
    private final ConnectionPool<RealSession> pool = ConnectionPool.create(
            "sessions", new Sessions(), PoolSettings.builder().maxActive(1).build());

    @Test
    void behavesAsTheConnectionAndReturnsItOnClose() throws IOException {
        for (int i = 0; i < 2; i++) {
            try (Session session = borrow()) {
                assertThat(session.id()).isOne();
                assertThat(session.greeting()).isEqualTo("from the class");
                assertThat(session.isClosed()).isFalse();
                assertThat(session.fluent()).isSameAs(session);
                assertThat(pool.stats().busy()).isOne();
            }
        }
        assertThat(pool.stats().busy()).isZero();
    }

    @Test
    void onceClosedItCannotTouchTheNextBorrowersConnection() throws IOException {
        Session first = borrow();
        int hash = first.hashCode();
        first.close();
        try (Session second = borrow()) {
            first.close();
            assertThatIllegalStateException().isThrownBy(first::id).withMessageContaining("id()");
            assertThat(first.isClosed()).isTrue();
            assertThat(first.hashCode()).isEqualTo(hash);
            assertThat(first).isNotEqualTo(second).asString().startsWith("closed");
            assertThat(pool.tryAcquire()).isEmpty();
            assertThat(second.id()).isOne();
        }
    }

    @Test
    void exceptionsArriveUnwrappedAndTheFactoryJudgesThem() throws IOException {
        assertThat(idAfter(new IllegalArgumentException("harmless"))).isOne();
        assertThat(idAfter(new IOException("timed out"))).isEqualTo(2);
    }

    @Test
    void aCloseInTheMiddleOfACallDiscards() throws Exception {
        Session session = borrow();
        session.run(() -> {
            session.close();
            return null;
        });
        try (Session next = borrow()) {
            assertThat(next.id()).isEqualTo(2);
        }
    }

    @Test
    void theProxyOfAnInterfaceOfTheJdkWorksToo() throws IOException {
        try (Closeable closeable = ClosingProxy.of(Closeable.class, pool.acquire())) {
            assertThat(closeable).hasToString("pooled java.io.Closeable");
        }
        assertThat(pool.execute(Session::id)).isOne();
    }

    @Test
    void wrapsThreadBoundLeases() throws IOException {
        ConnectionPool<RealSession> bound = ThreadBoundPool.of(pool);
        try (Session outer = ClosingProxy.of(Session.class, bound.acquire())) {
            ClosingProxy.of(Session.class, bound.acquire()).close();
            assertThat(outer.id()).isOne();
        }
        assertThat(pool.stats().busy()).isZero();
    }

    @Test
    void refusesATypeThatCouldNeverBeReturnedAndLeaksNothing() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ClosingProxy.of(RealSession.class, pool.acquire()))
                .withMessageContaining("needs an interface");
        assertThat(pool.stats().busy()).isZero();
        try (ConnectionPool<String> words = ConnectionPool.create("words", () -> "word", pool.settings())) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> ClosingProxy.of(CharSequence.class, words.acquire()))
                    .withMessageContaining("close()");
        }
    }

    @Test
    void aCloseWithATimeoutOrUnderAnotherInterfaceReturnsTheConnection() throws IOException {
        assertThat(idAfterEnding(session -> session.close(Duration.ofSeconds(1))))
                .isOne();
        assertThat(idAfterEnding(session -> session.asCloseable().close())).isOne();
    }

    @Test
    void anyOtherWayToCloseItDiscardsIt() throws IOException {
        assertThat(idAfterEnding(session -> session.close(200, "bye"))).isEqualTo(2);
        assertThat(idAfterEnding(session -> session.closeAsync().join())).isEqualTo(3);
        assertThat(idAfterEnding(Session::quit)).isEqualTo(4);
        assertThat(idAfterEnding(session -> {
                    session.hangUp();
                    session.close();
                }))
                .isEqualTo(5);
    }

    @Test
    void endingSomethingElseLeavesTheLeaseAlone() throws IOException {
        try (Session session = borrow()) {
            session.close(session.cursor());
            session.abort();
            assertThat(session.id()).isOne();
        }
        assertThat(pool.execute(Session::id)).isOne();
    }

    @Test
    void nullArgumentsAreNamedAndLeakNothing() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ClosingProxy.of(null, pool.acquire()))
                .withMessage("type must not be null");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ClosingProxy.of(Session.class, null))
                .withMessage("lease must not be null");
        assertThat(pool.stats().busy()).isZero();
    }

    private int idAfterEnding(Step ending) throws IOException {
        Session session = borrow();
        ending.on(session);
        assertThat(pool.stats().busy()).isZero();
        assertThatIllegalStateException().isThrownBy(session::id);
        try (Session next = borrow()) {
            assertThat(next.isClosed()).isFalse();
            return next.id();
        }
    }

    private int idAfter(Exception failure) throws IOException {
        try (Session session = borrow()) {
            assertThatThrownBy(() -> session.run(() -> {
                        throw failure;
                    }))
                    .isSameAs(failure);
        }
        return pool.execute(Session::id);
    }

    private Session borrow() {
        return ClosingProxy.of(Session.class, pool.acquire());
    }
}
