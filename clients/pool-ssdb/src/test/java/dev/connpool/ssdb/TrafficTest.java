package dev.connpool.ssdb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.CallObserver;
import dev.connpool.test.EmbeddedSsdb;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** How many requests a call takes, and what an observer sees of it. */
class TrafficTest {
    private final List<String> observed = new ArrayList<>();

    @AutoClose
    private final EmbeddedSsdb server = EmbeddedSsdb.open();

    @AutoClose
    private final SsdbClient ssdb = SsdbClient.builder()
            .address(server.address())
            .name("cache")
            .observer(this::observe)
            .build();

    @Test
    void aPipelineSendsEachCommandAsItIsAndNothingElse() {
        SsdbPipeline<String, String> pipeline = ssdb.pipeline();
        for (int i = 0; i < 200; i++) {
            pipeline.set("k" + i, "v");
        }
        assertThat(pipeline.get("k1").get("k2").get("k1").execute()).hasSize(203);
        assertThat(List.of("set", "multi_set", "multi_get", "get", "get_kv_range"))
                .extracting(server::received)
                .containsExactly(200L, 0L, 0L, 3L, 0L);
    }

    @Test
    void aPipelineKeepsToTheServersKeyRange() {
        ssdb.set("z", "old");
        ssdb.request("set_kv_range", "", "m");
        for (String command : List.of("get", "set", "del")) {
            SsdbPipeline<String, String> pipeline = ssdb.pipeline();
            for (String key : "abcdefghiz".split("", 10)) {
                pipeline.request(command, command.equals("set") ? new Object[] {key, "new"} : new Object[] {key});
            }
            assertThat(pipeline.executeAllowingRefusals())
                    .filteredOn(SsdbReply::isRefused)
                    .extracting(SsdbReply::status)
                    .containsExactly("out_of_range");
        }
        assertThat(ssdb.multiGet(List.of("z"))).containsEntry("z", "old");
    }

    @Test
    void aMultiKeyReadAsksAgainOnlyForItsMisses() {
        ssdb.set("a", "0");
        assertThat(ssdb.multiGet(List.of("a", "a"))).containsOnlyKeys("a");
        assertThat(server.received("get")).isZero();
        assertThat(ssdb.multiGet(List.of("x", "a", "y"))).containsOnlyKeys("a");
        assertThat(server.received("get")).isEqualTo(2);
    }

    @Test
    void aSumThatCannotWrapReadsNoScores() {
        ssdb.zset("z", "a", 1_800_000_000_000L);
        assertThat(ssdb.zsum("z", Long.MIN_VALUE, Long.MAX_VALUE)).isEqualTo(1_800_000_000_000L);
        assertThat(ssdb.pipeline()
                        .zset("z", "b", 1)
                        .request("zsum", "z", "", "")
                        .execute()
                        .get(1)
                        .number())
                .isEqualTo(1_800_000_000_001L);
        assertThat(server.received("zscan"))
                .as("one at each open end, each time")
                .isEqualTo(6);
        assertThat(server.received("zsize"))
                .as("twice around the call, and once before the pipeline")
                .isEqualTo(3);
    }

    /** A scan from outside the range would walk over every member that was removed there. */
    @Test
    void aBoundedRangeOfTextNeedsNoScan() {
        ssdb.zset("z", "a", 1_800_000_000_000L);
        assertThat(ssdb.zcount("z", 0, 1_900_000_000_000L)).isOne();
        assertThat(ssdb.zsum("z", 0, 1_900_000_000_000L)).isEqualTo(1_800_000_000_000L);
        assertThat(ssdb.zavg("z", -5, 1_900_000_000_000L)).hasValue(1.8e12);
        assertThat(List.of("zscan", "zrscan", "zrange"))
                .extracting(server::received)
                .containsOnly(0L);
    }

    @Test
    void aKeyOutsideTheServersRangeIsNoMiss() {
        ssdb.request("set_kv_range", "", "m");
        assertThatThrownBy(() -> ssdb.multiGet(List.of("a", "z"))).hasMessageContaining("out_of_range");
        assertThatThrownBy(() -> ssdb.multiExists(List.of("a", "z"))).hasMessageContaining("out_of_range");
    }

    @Test
    void aPipelineConfirmsMissesBeforeOrAfterItsWrites() {
        ssdb.request("set_kv_range", "", "m");
        List<SsdbReply> replies = ssdb.pipeline()
                .request("multi_get", "z", "a")
                .set("a", "1")
                .request("multi_exists", "a", "z")
                .request("multi_get", "a", "b")
                .request("multi_get")
                .executeAllowingRefusals();
        assertThat(replies)
                .extracting(SsdbReply::status)
                .containsExactly("out_of_range", "ok", "out_of_range", "ok", "client_error");
    }

    @Test
    void aScanIsLazyAndSizesItsPagesByTheValues() {
        for (int i = 0; i < 1000; i++) {
            ssdb.set("k" + i, "v");
        }
        Scan<String> keys = ssdb.keys("", "");
        assertThat(server.received("keys")).isZero();
        assertThat(keys.stream().findFirst()).hasValue("k0");
        assertThat(server.received("keys")).isOne();
        assertThat(keys.stream().count()).isEqualTo(1000);
        assertThat(server.received("keys")).isLessThan(6);

        for (int i = 0; i < 24; i++) {
            ssdb.bytes().hset("large", "f" + i, new byte[600_000]);
        }
        assertThat(ssdb.bytes().hscan("large", "", "").stream().count()).isEqualTo(24);
        assertThat(server.received("hscan")).isGreaterThan(8);
    }

    @Test
    void anObserverSeesEachCallUnderOneOfAFewNames() {
        ssdb.get("k");
        ssdb.pipeline().get("a").get("b").execute();
        assertThatThrownBy(() -> ssdb.request("made-up")).isInstanceOf(SsdbException.class);
        String at = server.address();
        assertThat(observed)
                .containsExactly(
                        "cache get", at, "end", "cache pipeline", at, "end", "cache request", at, "failed", "end");
    }

    private CallObserver.Call observe(String pool, String operation) {
        observed.add(pool + " " + operation);
        return new CallObserver.Call() {
            @Override
            public void server(String server) {
                observed.add(server);
            }

            @Override
            public void failed(Throwable failure) {
                observed.add("failed");
            }

            @Override
            public void close() {
                observed.add("end");
            }
        };
    }
}
