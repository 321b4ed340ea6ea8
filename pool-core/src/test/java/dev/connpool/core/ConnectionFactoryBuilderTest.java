package dev.connpool.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ConnectionFactoryBuilderTest {
    private final List<String> events = new CopyOnWriteArrayList<>();
    private final IOException failure = new IOException("refused");

    @Test
    void whatIsNotSetHasTheInterfacesDefault() throws Exception {
        ConnectionFactory<AutoCloseable> factory =
                ConnectionFactory.builder(this::socket).build();
        AutoCloseable connection = factory.open();

        assertThat(factory).isNotInstanceOf(ResettingConnectionFactory.class);
        assertThat(factory.isAlive(connection)).isTrue();
        assertThat(factory.isBroken(connection, new IllegalStateException())).isTrue();
        assertThat(factory.isStale(connection, failure)).isTrue();
        assertThat(factory.isStale(connection, new FileNotFoundException())).isFalse();
        assertThat(factory.isPermanent(failure)).isFalse();
        assertThat(factory.server()).isEmpty();
        factory.close(connection);
        assertThat(events).containsExactly("socket closed");
    }

    @Test
    void eachLambdaAnswersItsMethod() throws Exception {
        ConnectionFactoryBuilder<String> builder = ConnectionFactory.builder(() -> "session")
                .isAlive(String::isEmpty)
                .isBroken((session, thrown) -> thrown instanceof IllegalStateException)
                .isPermanent(failure::equals)
                .close(events::add)
                .server(new ServerAddress("files", 21));
        ConnectionFactory<String> factory = builder.build();
        ConnectionFactory<String> neverStale =
                builder.isStale((session, thrown) -> false).build();

        assertThat(factory.isAlive("session")).isFalse();
        assertThat(factory.isBroken("session", failure)).isFalse();
        assertThat(factory.isStale("session", new IllegalStateException())).isTrue();
        assertThat(neverStale.isStale("session", failure)).isFalse();
        assertThat(factory.isPermanent(failure)).isTrue();
        assertThat(factory.server()).isEqualTo("files:21");
        factory.close(factory.open());
        assertThat(events).containsExactly("session");
    }

    @Test
    void anOpenThatFailsHalfwayClosesWhatItHas() {
        ConnectionFactory<Object> loggingIn = ConnectionFactory.builder(this::socket, socket -> {
                    throw failure;
                })
                .build();
        ConnectionFactory<String> resetting = ConnectionFactory.builder(this::socket, socket -> "session")
                .reset(session -> {
                    throw failure;
                })
                .close(events::add)
                .build();

        assertThatThrownBy(loggingIn::open).isSameAs(failure);
        assertThatThrownBy(resetting::open).isSameAs(failure);
        assertThat(events).containsExactly("socket closed", "session");
    }

    @Test
    void theResetRunsBeforeEveryBorrow() {
        ConnectionFactory<String> factory =
                ConnectionFactory.builder(() -> "reset").reset(events::add).build();
        try (ConnectionPool<String> pool = create(factory, 1)) {
            pool.execute(session -> events.add("used"));
        }
        assertThat(events).containsExactly("reset", "used", "reset");
    }

    /** The default isAlive proves nothing, so the pool must not take it for one that does. */
    @Test
    void withoutIsAliveIdempotentWorkIsRepeatedOnANewConnection() throws IOException {
        AtomicInteger opened = new AtomicInteger();
        try (ConnectionPool<Integer> pool =
                create(ConnectionFactory.builder(opened::incrementAndGet).build(), 2)) {
            int used = pool.executeIdempotent(number -> {
                if (number <= 2) {
                    throw failure;
                }
                return number;
            });
            assertThat(used).isGreaterThan(2);
        }
    }

    @SuppressWarnings("UnnecessaryLambda")
    private AutoCloseable socket() {
        return () -> events.add("socket closed");
    }

    private static <C> ConnectionPool<C> create(ConnectionFactory<C> factory, int size) {
        return ConnectionPool.create(
                "built",
                factory,
                PoolSettings.builder()
                        .initSize(size)
                        .maxActive(size)
                        .maxWait(Duration.ofSeconds(30))
                        .build());
    }
}
