package dev.connpool.jdbc;

import dev.connpool.core.PoolSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** Closes the pools of a test. */
abstract class PoolFixture {
    private final List<PoolDataSource> pools = new ArrayList<>();

    /** One connection, so that each borrower gets the last one's, and no validation unless a test asks for it. */
    static PoolSettings.Builder oneConnection() {
        return PoolSettings.builder()
                .maxActive(1)
                .maxWait(Duration.ofSeconds(30))
                .openTimeout(Duration.ofSeconds(30))
                .validateAfter(Duration.ofHours(1))
                .keepalive(Duration.ofHours(1));
    }

    static PoolDataSourceBuilder on(FakeDriver driver) {
        return PoolDataSource.builder()
                .dataSource(driver.dataSource)
                .pool(oneConnection().build());
    }

    PoolDataSource start(PoolDataSourceBuilder builder) {
        PoolDataSource pool = builder.build();
        pools.add(pool);
        return pool;
    }

    @AfterEach
    void closePools() {
        pools.forEach(pool -> pool.close(Duration.ZERO));
    }
}
