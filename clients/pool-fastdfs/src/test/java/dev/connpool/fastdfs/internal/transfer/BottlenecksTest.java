package dev.connpool.fastdfs.internal.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class BottlenecksTest {
    private static final long LARGE = 48 << 20;

    private final Bottlenecks bottlenecks = new Bottlenecks();

    @Test
    void theLastLargeDownloadOfEachGroupDecides() {
        assertThat(bottlenecks.isLocal("near")).isFalse();

        bottlenecks.record("near", LARGE, LARGE / 250_000);
        bottlenecks.record("far", LARGE, LARGE / 65_536);
        assertThat(bottlenecks.isLocal("near")).isTrue();
        assertThat(bottlenecks.isLocal("far")).isFalse();

        bottlenecks.record("near", LARGE, LARGE / 1_500);
        assertThat(bottlenecks.isLocal("near")).isFalse();
    }

    @Test
    void aSmallFileTellsNothing() {
        bottlenecks.record("near", 200_000, 1);
        bottlenecks.record("near", 0, 0);

        assertThat(bottlenecks.isLocal("near")).isFalse();
    }
}
