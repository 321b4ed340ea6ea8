package dev.connpool.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

class ImportPooledClientTest {
    public interface Greeter {
        String greet() throws IOException;

        void shutdown();
    }

    /** With the greeting "stale", its first call fails as on a stale connection. */
    static class Greeters implements ConnectionFactory<Greeters.Connection> {
        final List<String> calls = new CopyOnWriteArrayList<>();
        private final String greeting;

        Greeters(String greeting) {
            this.greeting = greeting;
        }

        class Connection implements Greeter {
            @Override
            public String greet() throws IOException {
                calls.add("greet");
                if (greeting.equals("stale") && calls.size() == 1) {
                    throw new IOException("reset");
                }
                return greeting;
            }

            @Override
            public void shutdown() {
                calls.add("shutdown");
            }
        }

        @Override
        public Connection open() {
            return new Connection();
        }

        @Override
        public void close(Connection connection) {}
    }

    @Configuration(proxyBeanMethods = false)
    @ImportPooledClient(value = Greeter.class, idempotent = "greet")
    static class One {
        @Bean
        DisposableBean lastWords(Greeter greeter) {
            return greeter::greet;
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ImportPooledClient(value = Greeter.class, pool = "english")
    @ImportPooledClient(value = Greeter.class, pool = "french")
    static class Two {
        @Bean
        String both(@Qualifier("english") Greeter first, @Qualifier("french") Greeter second) throws IOException {
            return first.greet() + ", " + second.greet();
        }
    }

    private final ApplicationContextRunner twoPools = Contexts.core()
            .withBean("english", Greeters.class, () -> new Greeters("hello"))
            .withBean("french", Greeters.class, () -> new Greeters("bonjour"));

    @Test
    void oneDeclarationGivesAClientThatWorksUntilItsUsersAreDestroyed() {
        Greeters server = new Greeters("stale");
        Contexts.withOrders()
                .withUserConfiguration(One.class)
                .withBean("greeters", Greeters.class, () -> server)
                .run(context -> {
                    assertThat(context.getBean(Greeter.class).greet()).isEqualTo("stale");
                    assertThat(context.getBean("greetersPool", ConnectionPool.class)
                                    .stats()
                                    .borrows())
                            .isEqualTo(2);
                });
        assertThat(server.calls).containsExactly("greet", "greet", "greet");
    }

    @Test
    void thePoolsNameChoosesItAndQualifiesTheClient() {
        twoPools.withUserConfiguration(Two.class)
                .run(context -> assertThat(context.getBean("both")).isEqualTo("hello, bonjour"));
    }

    @Test
    void amongSeveralPoolsThePrimaryOneServesOrTheReportNamesThem() {
        twoPools.withUserConfiguration(One.class)
                .run(context -> assertThat(
                                Contexts.analysis(context.getStartupFailure()).getDescription())
                        .contains("fits several pools: englishPool, frenchPool"));
        twoPools.withUserConfiguration(One.class)
                .withBean("german", Greeters.class, () -> new Greeters("hallo"), bean -> bean.setPrimary(true))
                .run(context ->
                        assertThat(context.getBean(Greeter.class).greet()).isEqualTo("hallo"));
    }

    @Test
    void aMissingPoolIsReported() {
        Contexts.withOrders()
                .withUserConfiguration(One.class)
                .run(context -> assertThat(
                                Contexts.analysis(context.getStartupFailure()).getDescription())
                        .contains(Greeter.class.getName(), "finds no pool"));
    }
}
