package dev.connpool.autoconfigure.ssdb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.autoconfigure.PoolAutoConfiguration;
import dev.connpool.core.ConnectionPool;
import dev.connpool.ssdb.SsdbClient;
import dev.connpool.test.EmbeddedSsdb;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class SsdbServersTest {
    @AutoClose
    private final EmbeddedSsdb first = EmbeddedSsdb.open();

    @AutoClose
    private final EmbeddedSsdb second = EmbeddedSsdb.open();

    @AutoClose
    private final EmbeddedSsdb replica = EmbeddedSsdb.open();

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(PoolAutoConfiguration.class, SsdbAutoConfiguration.class));

    @ParameterizedTest
    @ValueSource(
            strings = {"address=A, B;replicas=R", "address[0]=A;address[1]=B;replicas[0]=R", "address=A,B,;replicas=R,"
            })
    void listsAreReadInEveryForm(String settings) {
        String[] keys = ("pool.ssdb." + settings.replace(";", ";pool.ssdb."))
                .replace("A", first.address())
                .replace("B", second.address())
                .replace("R", replica.address())
                .split(";", -1);
        runner.withPropertyValues(keys).run(context -> {
            SsdbClient ssdb = context.getBean(SsdbClient.class);
            assertThat(ssdb.pools())
                    .map(ConnectionPool::server)
                    .containsExactlyInAnyOrder(first.address(), second.address(), replica.address());
            ssdb.set("k", "v");
            assertThat(first.received("set")).isOne();
            assertThat(ssdb.allowingStaleReads().get("k")).isEmpty();
        });
    }

    @Test
    void aMasterAmongTheReplicasIsRefusedByItsKey() {
        runner.withPropertyValues("pool.ssdb.address=" + first.address(), "pool.ssdb.replicas=" + first.address())
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("pool.ssdb.replicas"));
    }

    @Test
    void theSwitchForPipeliningReachesTheBuilder() {
        AtomicReference<SsdbClient.Builder> builder = new AtomicReference<>();
        runner.withPropertyValues("pool.ssdb.address=" + first.address(), "pool.ssdb.auto-pipelining=false")
                .withBean(SsdbClientBuilderCustomizer.class, () -> builder::set)
                .run(context -> assertThat(builder.get()).hasFieldOrPropertyWithValue("autoPipelining", false));
    }
}
