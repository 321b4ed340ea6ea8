package dev.connpool.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.core.BalancedPool;
import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.KeyedPool;
import dev.connpool.core.PoolSettings;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The examples of docs/own-client.md. */
class SeveralServersTest {
    private final PoolSettings settings = PoolSettings.builder().build();

    record Client(String server) {}

    private static ConnectionFactory<Client> factoryFor(String server) {
        return () -> new Client(server);
    }

    @Test
    void aBalancedPoolUsesEveryServer() {
        List<String> servers = List.of("search-1:9200", "search-2:9200");
        ConnectionPool<Client> pool = BalancedPool.create("search", servers, server -> factoryFor(server), settings);
        try (pool) {
            assertThat(List.of(pool.execute(Client::server), pool.execute(Client::server)))
                    .isEqualTo(servers);
        }
    }

    @Test
    void inOrderUsesTheFirst() {
        List<String> servers = List.of("primary:5432", "standby:5432");
        ConnectionPool<Client> pool = BalancedPool.builder("orders", servers, server -> factoryFor(server))
                .policy(BalancedPool.Policy.IN_ORDER)
                .settings(settings)
                .build();
        try (pool) {
            assertThat(List.of(pool.execute(Client::server), pool.execute(Client::server)))
                    .containsOnly("primary:5432");
        }
    }

    @Test
    void aKeyedPoolUsesTheServerThatTheCallerNames() {
        KeyedPool<String, Client> shards = KeyedPool.create("shards", server -> factoryFor(server), settings);
        String answer = shards.execute("shard-7:8888", client -> client.server());
        shards.close();
        assertThat(answer).isEqualTo("shard-7:8888");
    }
}
