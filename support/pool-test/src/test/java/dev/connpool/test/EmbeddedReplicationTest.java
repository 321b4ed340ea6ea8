package dev.connpool.test;

import static dev.connpool.test.Wire.GROUP;
import static dev.connpool.test.Wire.number;
import static dev.connpool.test.Wire.numberAt;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Three storages: the source of every file, a replica that is made to lag, and one that keeps up. */
class EmbeddedReplicationTest {
    private static final long NOW = 1_800_000_000;
    private static final int RECORD = 487;

    private EmbeddedFastDfs server;
    private EmbeddedStorage source;
    private EmbeddedStorage lagging;
    private Wire wire;
    private Wire tracker;

    @BeforeEach
    void start() throws IOException {
        server = EmbeddedFastDfs.builder()
                .storages(3)
                .clock(Clock.fixed(Instant.ofEpochSecond(NOW), ZoneOffset.UTC))
                .start();
        source = server.storage();
        lagging = server.storages().get(1);
        wire = new Wire(source);
        tracker = new Wire(server.tracker());
    }

    @AfterEach
    void stop() throws IOException {
        wire.close();
        tracker.close();
        server.close();
    }

    @Test
    void aPausedReplicaGetsItsChangesOnceResumed() throws IOException {
        String kept = wire.uploadAppender("abc");
        String deleted = wire.upload("x", "");
        lagging.pauseReplication();
        append(kept, "D");
        wire.ok(34, number(44) + number(0) + number(3) + kept + "AbC");
        wire.setMetadata(kept, 'O', "k\2v");
        wire.ok(12, GROUP + deleted);

        assertThat(copies(kept)).containsExactly("AbCD", "abc", "AbCD");
        assertThat(copies(deleted)).containsExactly(null, "x", null);
        assertThat(lagging.metadata("group1/" + kept)).isEmpty();
        assertThat(server.fileIds()).containsExactly("group1/" + kept);

        lagging.resumeReplication();
        assertThat(copies(kept)).containsOnly("AbCD");
        assertThat(lagging.metadata("group1/" + kept)).isEqualTo(Map.of("k", "v"));
        assertThat(lagging.fileIds()).containsExactly("group1/" + kept);
    }

    @Test
    void changesPendingForARenamedFileAreSkippedAndTheShortCopyIsRenamed() throws IOException {
        String appender = wire.uploadAppender("first");
        lagging.pauseReplication();
        append(appender, " second");
        String renamed = wire.ok(38, appender).substring(16);
        lagging.resumeReplication();

        assertThat(copies(renamed)).containsExactly("first second", "first", "first second");
    }

    @Test
    void aReplicaThatNeverHadARenamedFileGetsItWhole() throws IOException {
        lagging.pauseReplication();
        String appender = wire.uploadAppender("first");
        append(appender, " second");
        String renamed = wire.ok(38, appender).substring(16);
        lagging.resumeReplication();

        assertThat(copies(renamed)).containsOnly("first second");
    }

    @Test
    void aTruncateBelowAPendingAppendLeavesTheReplicaAsItWas() throws IOException {
        String name = wire.uploadAppender("abc");
        lagging.pauseReplication();
        append(name, "def");
        wire.ok(36, number(44) + number(1) + name);
        lagging.resumeReplication();

        assertThat(copies(name)).containsExactly("a", "abc", "a");
    }

    @Test
    void anAppendThatOvertakesATruncateIsLost() throws IOException {
        String name = wire.uploadAppender("abcdef");
        lagging.pauseReplication();
        wire.ok(36, number(44) + number(1) + name);
        append(name, "B");
        lagging.resumeReplication();

        assertThat(copies(name)).containsExactly("aB", "a", "aB");
    }

    @Test
    void metadataThatIsClearedAndSetAgainAtTheSameLengthStaysOld() throws IOException {
        String name = wire.upload("x", "");
        wire.setMetadata(name, 'O', "k\2old");
        lagging.pauseReplication();
        wire.setMetadata(name, 'O', "");
        wire.setMetadata(name, 'O', "k\2new");
        lagging.resumeReplication();

        assertThat(lagging.metadata("group1/" + name)).isEqualTo(Map.of("k", "old"));
    }

    @Test
    void theListShowsHowFarEachReplicaHasSynced() throws IOException {
        lagging.pauseReplication();
        wire.upload("x", "");

        String list = tracker.ok(92, GROUP);
        assertThat(List.of(1, 2, 3).stream().map(n -> numberAt(list, n * RECORD - 33)))
                .as("last_source_update")
                .containsExactly(NOW, 0L, 0L);
        assertThat(List.of(1, 2, 3).stream().map(n -> numberAt(list, n * RECORD - 17)))
                .as("last_synced_timestamp")
                .containsExactly(0L, 0L, NOW);
    }

    @Test
    void updatesRotateOnceTheSourceHasANewAddress() throws IOException {
        String name = wire.uploadAppender("x");
        source.changeAddress();

        List<Long> ports = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            ports.add(numberAt(tracker.ok(103, GROUP + name), 31));
        }
        assertThat(ports).doesNotHaveDuplicates().doesNotContain((long) wire.socket.getPort());
        assertThat(statuses()).containsExactly(3, 7, 7, 7);
        assertThat(server.sourceOf("group1/" + name)).isSameAs(source);
    }

    @Test
    void aRebuiltStorageAnswersWithAnEmptyDiskUntilItIsFilled() throws IOException {
        String name = wire.upload("x", "");
        source.rebuild();

        assertThat(statuses()).containsExactly(1, 7, 7);
        try (Wire rebuilt = new Wire(source)) {
            assertThat(rebuilt.download(name, 0, 0).status()).isEqualTo(2);
            source.finishRebuild();
            assertThat(rebuilt.content(name)).isEqualTo("x");
        }
        assertThat(statuses()).containsOnly(7);
    }

    @Test
    void aRemovedStorageTakesItsPendingChangesAlongAndStaysAway() throws IOException {
        lagging.pauseReplication();
        String name = wire.upload("x", "");
        source.remove();
        source.start();
        lagging.resumeReplication();

        assertThat(source.isRunning()).isFalse();
        assertThat(statuses()).containsExactly(4, 7, 7);
        assertThat(lagging.content("group1/" + name)).isEmpty();
    }

    @Test
    void aWipedTrackerKnowsOnlyTheStoragesThatHaveRejoined() throws IOException {
        String name = wire.upload("x", "");
        assertThat(numberAt(tracker.ok(64, ""), 1)).isPositive();
        server.tracker().wipe();
        tracker.close();
        tracker = new Wire(server.tracker());

        assertThat(tracker.call(102, GROUP + name).status()).isEqualTo(2);
        assertThat(tracker.ok(91, "")).isEmpty();
        server.tracker().rejoin(lagging);
        assertThat(statuses()).hasSize(1);
        assertThat(numberAt(tracker.ok(64, ""), 1)).isZero();
        source.remove();
        server.tracker().rejoin();
        assertThat(statuses()).containsExactly(7, 7);
    }

    private void append(String name, String content) throws IOException {
        wire.ok(24, number(name.length()) + number(content.length()) + name + content);
    }

    private List<String> copies(String name) {
        return server.storages().stream()
                .map(storage -> storage.content("group1/" + name)
                        .map(bytes -> new String(bytes, ISO_8859_1))
                        .orElse(null))
                .toList();
    }

    private List<Integer> statuses() throws IOException {
        String list = tracker.ok(92, GROUP);
        List<Integer> statuses = new ArrayList<>();
        for (int at = 0; at < list.length(); at += RECORD) {
            statuses.add((int) list.charAt(at));
        }
        return statuses;
    }
}
