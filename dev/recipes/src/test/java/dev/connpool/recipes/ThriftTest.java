package dev.connpool.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.connpool.autoconfigure.ImportPooledClient;
import dev.connpool.autoconfigure.PoolAutoConfiguration;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.PooledClient;
import dev.connpool.core.ServerAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.CallbackHandler;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.PasswordCallback;
import javax.security.sasl.AuthorizeCallback;
import org.apache.thrift.TException;
import org.apache.thrift.server.TServer;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TSaslServerTransport;
import org.apache.thrift.transport.TServerSocket;
import org.apache.thrift.transport.TSocket;
import org.apache.thrift.transport.TTransportException;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.support.GenericApplicationContext;

/** Against Thrift's own thread-pool server, with a SASL login. */
class ThriftTest extends RecipeContract<Calculator.Client> {

    private final Queue<Socket> accepted = new ConcurrentLinkedQueue<>();

    @Configuration(proxyBeanMethods = false)
    @ImportAutoConfiguration(PoolAutoConfiguration.class)
    @ImportPooledClient(value = Calculator.Iface.class, idempotent = "divide")
    static class Application {
        @Bean
        ConnectionFactory<Calculator.Client> calculator(ServerAddress address, CallbackHandler login) {
            return ThriftConnections.builder(address, "CRAM-MD5", login, new Calculator.Client.Factory())
                    .isAlive(client -> client.divide(1, 1) == 1)
                    .build();
        }
    }

    @Override
    AutoCloseable startServer() throws TTransportException {
        TServerSocket listener = new TServerSocket(new InetSocketAddress(LOOPBACK, address.port())) {
            @Override
            public TSocket accept() throws TTransportException {
                TSocket client = super.accept();
                accepted.add(client.getSocket());
                return client;
            }
        };
        CallbackHandler check = callbacks -> {
            logins.addAndGet(callbacks[0] instanceof NameCallback ? 1 : 0);
            login(PASSWORD).handle(callbacks);
        };
        TServer server = new TThreadPoolServer(new TThreadPoolServer.Args(listener)
                .processor(Calculator.PROCESSOR)
                .transportFactory(
                        new TSaslServerTransport.Factory("CRAM-MD5", "thrift", address.host(), Map.of(), check)));
        Thread serving = new Thread(server::serve);
        serving.start();
        await().until(server::isServing);
        return () -> {
            server.stop();
            for (Socket client : accepted) {
                client.close();
            }
            serving.join();
        };
    }

    @Override
    int sessions() {
        return (int) accepted.stream().filter(client -> !client.isClosed()).count();
    }

    @Override
    ConnectionFactory<Calculator.Client> factory(String password) {
        return new Application().calculator(address, login(password));
    }

    @Override
    void work(Calculator.Client client) throws TException {
        assertThat(client.divide(6, 3)).isEqualTo(2);
    }

    @Override
    void beRefused() {
        assertThatThrownBy(() -> pool.execute(client -> client.divide(1, 0)))
                .isInstanceOf(Calculator.DivisionByZero.class);
    }

    @Test
    void aPooledClientIsSharedByThreadsAndRepeatsOnlyWhatItIsToldTo() throws Exception {
        Calculator.Iface calculator = PooledClient.of(Calculator.Iface.class, pool);
        Calculator.Iface repeating = PooledClient.of(Calculator.Iface.class, pool, "divide");

        ExecutorService threads = Executors.newFixedThreadPool(4);
        List<Future<Integer>> halves = IntStream.range(0, 200)
                .mapToObj(n -> threads.submit(() -> calculator.divide(2 * n, 2)))
                .toList();
        threads.shutdown();
        for (int n = 0; n < halves.size(); n++) {
            assertThat(halves.get(n).get()).isEqualTo(n);
        }
        assertThatThrownBy(() -> calculator.divide(1, 0)).isInstanceOf(Calculator.DivisionByZero.class);
        restart();
        assertThat(repeating.divide(8, 2)).isEqualTo(4);
        restart();
        assertThatThrownBy(() -> calculator.divide(8, 2)).isInstanceOf(TTransportException.class);
    }

    @Test
    void springInjectsTheServicesInterface() throws TException {
        try (var context = new SpringApplicationBuilder(Application.class)
                .web(WebApplicationType.NONE)
                .initializers((GenericApplicationContext beans) -> {
                    beans.registerBean(ServerAddress.class, () -> address);
                    beans.registerBean(CallbackHandler.class, () -> login(PASSWORD));
                })
                .run()) {
            assertThat(context.getBean(Calculator.Iface.class).divide(9, 3)).isEqualTo(3);
        }
    }

    private static CallbackHandler login(String password) {
        return callbacks -> {
            for (Callback callback : callbacks) {
                if (callback instanceof NameCallback name) {
                    name.setName(USER);
                } else if (callback instanceof PasswordCallback secret) {
                    secret.setPassword(password.toCharArray());
                } else if (callback instanceof AuthorizeCallback authorization) {
                    authorization.setAuthorized(true);
                }
            }
        };
    }
}
