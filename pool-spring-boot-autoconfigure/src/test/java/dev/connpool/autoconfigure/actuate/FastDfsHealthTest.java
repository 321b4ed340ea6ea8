package dev.connpool.autoconfigure.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.FastDfsNode;
import java.util.List;
import org.junit.jupiter.api.Test;

class FastDfsHealthTest {

    private static final String HEALTH = "/actuator/health/pool";

    @Test
    void oneDeadServerIsADetailAndTheLastOfItsKindIsDown() {
        try (EmbeddedFastDfs cluster =
                EmbeddedFastDfs.builder().trackers(2).storages(2).start()) {
            // Dead from the start, so that it never has a pool.
            cluster.storages().get(1).stop();
            try (WebApplication app = WebApplication.on(cluster)) {
                cluster.trackers().get(1).stop();
                await().until(() ->
                        entry(app, cluster.trackers().get(1), "status").equals(List.of("DOWN")));
                assertThat(entry(app, cluster.storages().get(1), "status")).isEqualTo(List.of("DOWN"));
                assertThat(entry(app, cluster.storages().get(1), "role")).isEqualTo(List.of("storage"));
                assertThat(app.read("/actuator/metrics/pool.servers.down", "$.measurements[0].value"))
                        .isEqualTo(2.0);
                assertThat(app.read(HEALTH, "$.status")).isEqualTo("UP");

                for (FastDfsNode last : List.of(cluster.storage(), cluster.tracker())) {
                    last.stop();
                    await().until(() -> app.get(HEALTH).statusCode() == 503);
                    last.start();
                    await().until(() -> app.get(HEALTH).statusCode() == 200);
                }
            }
        }
    }

    private static Object entry(WebApplication app, FastDfsNode node, String field) {
        return app.read(HEALTH, "$.details.fastdfs.servers[?(@.server == '" + node.address() + "')]." + field);
    }
}
