package dev.connpool.benchmarks.pool;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.ConcurrentBag;
import dev.connpool.core.PoolSettings;
import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import javax.sql.DataSource;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import stormpot.Allocator;
import stormpot.Expiration;
import stormpot.Pool;
import stormpot.PoolBuilder;
import stormpot.Pooled;
import stormpot.Slot;
import stormpot.Timeout;

/** The other pools, each behind a {@link Subject}. */
final class Peers {
    private Peers() {}

    static Subject<Pooled<Connection>> stormpot(int size, StubServer server, boolean withoutExpiry) {
        PoolBuilder<Pooled<Connection>> builder = Pool.from(new Allocator<Pooled<Connection>>() {
            @Override
            public Pooled<Connection> allocate(Slot slot) throws SQLException {
                return new Pooled<>(slot, server.open());
            }

            @Override
            public void deallocate(Pooled<Connection> pooled) {}
        });
        if (withoutExpiry) {
            builder.setExpiration(Expiration.never());
        }
        Pool<Pooled<Connection>> pool = builder.setSize(size).build();
        Timeout timeout = new Timeout(30, TimeUnit.SECONDS);
        return new Subject<>() {
            @Override
            public Pooled<Connection> borrow() throws Exception {
                return pool.claim(timeout);
            }

            @Override
            @SuppressWarnings("deprecation") // Stormpot 3, used on JDK 17, has no getter
            public Object connection(Pooled<Connection> lease) {
                return lease.object;
            }

            @Override
            public void giveBack(Pooled<Connection> lease) throws Exception {
                lease.release();
            }
        };
    }

    static Subject<Connection> hikari(int size, StubServer server, boolean sameKeepalive) {
        HikariConfig config = new HikariConfig();
        config.setDataSource(server.asDataSource());
        config.setMaximumPoolSize(size);
        if (sameKeepalive) {
            config.setKeepaliveTime(PoolSettings.builder().build().keepalive().toMillis());
        }
        if (server.down) {
            config.setInitializationFailTimeout(-1);
        }
        return jdbc(new HikariDataSource(config));
    }

    static Subject<Connection> agroal(int size, StubServer server) throws SQLException {
        String url = StubDriver.register(server);
        return jdbc(AgroalDataSource.from(new AgroalDataSourceConfigurationSupplier()
                .connectionPoolConfiguration(pool -> pool.initialSize(size)
                        .maxSize(size)
                        .connectionFactoryConfiguration(
                                factory -> factory.jdbcUrl(url).connectionProviderClass(StubDriver.class)))));
    }

    private static Subject<Connection> jdbc(DataSource pool) {
        return new Subject<>() {
            @Override
            public Connection borrow() throws Exception {
                return pool.getConnection();
            }

            @Override
            public Object connection(Connection lease) {
                return lease;
            }

            @Override
            public void giveBack(Connection lease) throws Exception {
                lease.close();
            }
        };
    }

    static Subject<BagEntry> concurrentBag(int size, StubServer server) throws SQLException {
        ConcurrentBag<BagEntry> bag = new ConcurrentBag<>(waiting -> {});
        for (int i = 0; i < size; i++) {
            bag.add(new BagEntry(server.open()));
        }
        return new Subject<>() {
            @Override
            public BagEntry borrow() throws Exception {
                return bag.borrow(30, TimeUnit.SECONDS);
            }

            @Override
            public Object connection(BagEntry lease) {
                return lease.connection;
            }

            @Override
            public void giveBack(BagEntry lease) throws Exception {
                bag.requite(lease);
            }
        };
    }

    static Subject<Connection> commons(int size, StubServer server, boolean fair) {
        GenericObjectPoolConfig<Connection> config = new GenericObjectPoolConfig<>();
        config.setMaxTotal(size);
        config.setMaxIdle(size);
        config.setFairness(fair);
        GenericObjectPool<Connection> pool = new GenericObjectPool<>(
                new BasePooledObjectFactory<>() {
                    @Override
                    public Connection create() throws SQLException {
                        return server.open();
                    }

                    @Override
                    public PooledObject<Connection> wrap(Connection connection) {
                        return new DefaultPooledObject<>(connection);
                    }
                },
                config);
        return new Subject<>() {
            @Override
            public Connection borrow() throws Exception {
                return pool.borrowObject();
            }

            @Override
            public Object connection(Connection lease) {
                return lease;
            }

            @Override
            public void giveBack(Connection lease) throws Exception {
                pool.returnObject(lease);
            }
        };
    }

    static Subject<Connection> none(Connection shared) {
        return new Subject<>() {
            @Override
            public Connection borrow() throws Exception {
                return shared;
            }

            @Override
            public Object connection(Connection lease) {
                return lease;
            }

            @Override
            public void giveBack(Connection lease) throws Exception {}
        };
    }

    static final class BagEntry implements ConcurrentBag.IConcurrentBagEntry {
        private static final AtomicIntegerFieldUpdater<BagEntry> STATE =
                AtomicIntegerFieldUpdater.newUpdater(BagEntry.class, "state");

        final Connection connection;
        private volatile int state;

        BagEntry(Connection connection) {
            this.connection = connection;
        }

        @Override
        public boolean compareAndSet(int expected, int next) {
            return STATE.compareAndSet(this, expected, next);
        }

        @Override
        public void setState(int next) {
            state = next;
        }

        @Override
        public int getState() {
            return state;
        }
    }
}
