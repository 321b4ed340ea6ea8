package dev.connpool.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.CloseReason;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolSettings;
import dev.connpool.core.PoolUnavailableException;
import dev.connpool.core.ServerAddress;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What every recipe must do, against a real server of its protocol in this JVM. */
abstract class RecipeContract<C> {
    static final String USER = "app";
    static final String PASSWORD = "right";
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    /** Counted by the server. */
    final AtomicInteger logins = new AtomicInteger();

    ServerAddress address;
    ConnectionPool<C> pool;
    private AutoCloseable server;

    /** Starts a server on {@link #address}. Closing it also hangs up on its clients. */
    abstract AutoCloseable startServer() throws Exception;

    /** The connections that the server has open. */
    abstract int sessions();

    abstract ConnectionFactory<C> factory(String password);

    /** Does some work, and checks its result. */
    abstract void work(C connection) throws Exception;

    /** Asks for something that the server refuses, and checks the refusal. */
    abstract void beRefused() throws Exception;

    @BeforeEach
    void start() throws Exception {
        try (ServerSocket free = new ServerSocket(0, 1, LOOPBACK)) {
            address = new ServerAddress(LOOPBACK.getHostAddress(), free.getLocalPort());
        }
        server = startServer();
        pool = poolOf(factory(PASSWORD));
    }

    @AfterEach
    void stop() throws Exception {
        pool.close();
        server.close();
    }

    @Test
    void aRefusalDoesNotCostTheConnection() throws Exception {
        pool.execute(this::worked);
        beRefused();
        pool.execute(this::worked);
        assertThat(logins).hasValue(1);
    }

    @Test
    void closingEndsTheSessionOnTheServer() throws Exception {
        pool.execute(this::worked);
        assertThat(sessions()).isOne();
        pool.close();
        await().until(() -> sessions() == 0);
    }

    @Test
    void aRestartFailsOneCallAndReplacesItsConnection() throws Exception {
        pool.execute(this::worked);
        restart();
        assertThat(catchThrowable(() -> pool.execute(this::worked))).isInstanceOf(Exception.class);
        pool.execute(this::worked);
        assertThat(pool.stats().closed(CloseReason.BROKEN)).isOne();
    }

    @Test
    void idempotentWorkDoesNotNoticeARestart() throws Exception {
        pool.execute(this::worked);
        restart();
        assertThat(pool.executeIdempotent(this::worked)).isTrue();
        assertThat(logins).hasValue(2);
    }

    @Test
    void validationTellsALiveConnectionFromADeadOne() throws Exception {
        ConnectionFactory<C> factory = factory(PASSWORD);
        C connection = factory.open();
        assertThat(factory.isAlive(connection)).isTrue();
        restart();
        boolean alive;
        try {
            alive = factory.isAlive(connection);
        } catch (Exception dead) {
            alive = false;
        }
        assertThat(alive).isFalse();
        factory.close(connection);
    }

    @Test
    void aWrongPasswordIsTriedOnceHoweverManyBorrow() {
        pool.close();
        logins.set(0);
        pool = poolOf(factory("hunter2"));
        for (int i = 0; i < 20; i++) {
            assertThatThrownBy(pool::acquire)
                    .isInstanceOf(PoolUnavailableException.class)
                    .hasMessageNotContaining("hunter2");
        }
        assertThat(logins).hasValue(1);
        ConnectionFactory<C> wrong = factory("hunter2");
        assertThat(wrong.isPermanent(catchThrowable(wrong::open))).isTrue();
        await().until(() -> sessions() == 0);
    }

    @Test
    void aStoppedServerIsNoPermanentFailure() throws Exception {
        server.close();
        ConnectionFactory<C> factory = factory(PASSWORD);
        Throwable failure = catchThrowable(factory::open);
        server = startServer();
        assertThat(failure).isNotNull();
        assertThat(factory.isPermanent(failure)).isFalse();
    }

    void restart() throws Exception {
        server.close();
        server = startServer();
    }

    boolean logIn(String user, String password) {
        logins.incrementAndGet();
        return user.equals(USER) && password.equals(PASSWORD);
    }

    private boolean worked(C connection) throws Exception {
        work(connection);
        return true;
    }

    /** With validation put off, so that a borrow after a restart does get the stale connection. */
    private ConnectionPool<C> poolOf(ConnectionFactory<C> factory) {
        Duration minute = Duration.ofMinutes(1);
        return ConnectionPool.create(
                "recipe",
                factory,
                PoolSettings.builder()
                        .maxActive(1)
                        .maxWait(minute)
                        .validateAfter(minute)
                        .keepalive(minute)
                        .build());
    }
}
