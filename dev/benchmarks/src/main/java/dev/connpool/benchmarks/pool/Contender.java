package dev.connpool.benchmarks.pool;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import dev.connpool.core.PoolSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The pools that are compared. Each gets its size, and otherwise its defaults unless its name says so. */
public enum Contender {
    CONNPOOL("ConnPool"),
    STORMPOT("Stormpot"),
    HIKARI("HikariCP"),
    AGROAL("Agroal"),
    COMMONS("commons-pool2"),
    STORMPOT_TUNED("Stormpot, no expiry"),
    HIKARI_SAME_KEEPALIVE("HikariCP, with ConnPool's keepalive"),
    HIKARI_BAG("HikariCP's bare ConcurrentBag"),
    COMMONS_FAIR("commons-pool2, fair"),
    /** The cost of the workload itself. */
    NO_POOL("No pool (floor)");

    final String label;

    Contender(String label) {
        this.label = label;
    }

    /** Every JVM measures one contender and then exits, so no pool is closed. */
    Subject<?> start(int size, StubServer server) throws SQLException {
        return switch (this) {
            case CONNPOOL -> connPool(size, server);
            case STORMPOT -> Peers.stormpot(size, server, false);
            case STORMPOT_TUNED -> Peers.stormpot(size, server, true);
            case HIKARI -> Peers.hikari(size, server, false);
            case HIKARI_SAME_KEEPALIVE -> Peers.hikari(size, server, true);
            case HIKARI_BAG -> Peers.concurrentBag(size, server);
            case AGROAL -> Peers.agroal(size, server);
            case COMMONS -> Peers.commons(size, server, false);
            case COMMONS_FAIR -> Peers.commons(size, server, true);
            case NO_POOL -> Peers.none(server.open());
        };
    }

    /** Starts the pool with all its connections open. */
    Subject<?> startFull(int size) throws Exception {
        Subject<?> subject = start(size, new StubServer());
        // Agroal can hang for good if it is borrowed from while it opens its initial connections.
        Thread.sleep(100);
        fill(subject, size);
        return subject;
    }

    private static <L> void fill(Subject<L> subject, int size) throws Exception {
        List<L> leases = new ArrayList<>();
        for (int i = 0; i < size; i++) {
            leases.add(subject.borrow());
        }
        for (L lease : leases) {
            subject.giveBack(lease);
        }
    }

    private static Subject<Lease<Connection>> connPool(int size, StubServer server) {
        ConnectionFactory<Connection> factory = new ConnectionFactory<>() {
            @Override
            public Connection open() throws SQLException {
                return server.open();
            }

            @Override
            public boolean isAlive(Connection connection) throws SQLException {
                return connection.isValid(1);
            }
        };
        ConnectionPool<Connection> pool = ConnectionPool.create(
                "bench",
                factory,
                PoolSettings.builder().initSize(size).maxActive(size).build());
        return new Subject<>() {
            @Override
            public Lease<Connection> borrow() {
                return pool.acquire();
            }

            @Override
            public Object connection(Lease<Connection> lease) {
                return lease.get();
            }

            @Override
            public void giveBack(Lease<Connection> lease) {
                lease.close();
            }
        };
    }
}
