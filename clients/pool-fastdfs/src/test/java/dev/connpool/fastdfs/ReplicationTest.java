package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.inParallel;
import static dev.connpool.fastdfs.Support.utf8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.Scheduler;
import dev.connpool.fastdfs.FastDfsException.NotFound;
import dev.connpool.fastdfs.FastDfsException.OutcomeUnknown;
import dev.connpool.fastdfs.FastDfsException.Unavailable;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.EmbeddedStorage;
import dev.connpool.test.FastDfsCommand;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Acknowledged changes end up the same on every copy, however far replication lags and whatever the source does. */
class ReplicationTest extends WithReplicas {
    @Test
    void regenerateIsWholeOnAReplicaThatIsDown() {
        FileId appender = appender("one");
        files.setMetadata(appender, Map.of("名字", "报告"));
        server.pauseReplication();
        replicaOf(appender).stop();
        files.append(appender, utf8("two"));

        server.storages().get(2).resumeReplication();
        sourceOf(appender).resumeReplication();
        FileId ordinary = files.regenerate(appender);

        assertThat(ordinary.kind()).isEqualTo(FileId.Kind.ORDINARY);
        assertThat(ordinary.extension()).isEqualTo("log");
        assertEverywhere(ordinary, "onetwo");
        assertThat(server.storages()).allSatisfy(storage -> {
            assertThat(storage.fileIds()).containsExactly(ordinary.toString());
            assertThat(storage.metadata(ordinary.toString())).isEqualTo(Map.of("名字", "报告"));
        });
    }

    @Test
    void regenerateKeepsTheOldFileUntilTheNewOneHasSpread() {
        FileId appender = appender("one");
        server.pauseReplication();

        assertThatThrownBy(() -> files.regenerate(appender))
                .isInstanceOf(Unavailable.class)
                .hasMessageContaining("has not reached every storage");

        server.resumeReplication();
        assertThat(server.storages()).allMatch(storage -> storage.fileIds().equals(List.of(appender.toString())));
    }

    @Test
    void aRegenerateThatCannotDeleteTheAppenderLeavesOnlyThat() {
        FileId appender = appender("one");
        sourceOf(appender).failNext(FastDfsCommand.DELETE, 16);

        assertThatThrownBy(() -> files.regenerate(appender)).isInstanceOf(Unavailable.class);
        assertThat(server.fileIds()).containsExactly(appender.toString());
    }

    @Test
    void anAppendDuringRegenerateIsKeptOrRefused() throws Exception {
        files = closing(builder().networkTimeout(Duration.ofSeconds(30)).build());
        FileId appender = appender("");
        StringBuilder acknowledged = new StringBuilder();
        FileId[] ordinary = new FileId[1];
        inParallel(2, thread -> {
            if (thread == 0) {
                ordinary[0] = files.regenerate(appender);
                return;
            }
            assertThatThrownBy(() -> {
                        while (true) {
                            files.append(appender, utf8("x"));
                            acknowledged.append('x');
                        }
                    })
                    .isInstanceOf(NotFound.class);
        });

        assertEverywhere(ordinary[0], acknowledged.toString());
    }

    @Test
    void aGroupIsNotTakenForOneStorageWhileTheOthersHaveYetToRegister() {
        FileId appender = appender("one");
        server.pauseReplication();
        files.append(appender, utf8("two"));
        server.tracker().wipe();
        server.tracker().rejoin(sourceOf(appender));

        assertThatThrownBy(() -> files.truncate(appender, 1)).isInstanceOf(Unavailable.class);
        FileId ordinary = client().regenerate(appender);
        server.tracker().rejoin();
        assertEverywhere(ordinary, "onetwo");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aNewClientDoesNotTruncateWhileAWipedTrackerListsPartOfTheGroup(boolean oneReplicaIsListed) {
        FileId id = appender("0123456789");
        EmbeddedStorage unlisted = server.storages().get(2);
        unlisted.pauseReplication();
        files.append(id, utf8("abcdefghij"));
        server.tracker().wipe();
        server.tracker().rejoin(sourceOf(id));
        if (oneReplicaIsListed) {
            server.tracker().rejoin(replicaOf(id));
        }
        FastDfsClient newcomer = client();

        assertThatThrownBy(() -> newcomer.truncate(id, 5))
                .isInstanceOf(Unavailable.class)
                .hasMessageContaining("may not have registered");
        assertThatThrownBy(() -> newcomer.checkReplicas(id)).isInstanceOf(Unavailable.class);
        newcomer.append(id, utf8("!"));

        server.tracker().rejoin();
        unlisted.resumeReplication();
        files.truncate(id, 6);
        clock.advance(Duration.ofMinutes(5));
        newcomer.storages("group1");
        newcomer.truncate(id, 5);
        assertEverywhere(id, "01234");
    }

    @Test
    void aNewClientDoesNotChangeARebuiltSourceThatItCannotCompareWithEveryReplica() {
        FileId id = appender("a");
        clock.advance(Duration.ofMinutes(1));
        sourceOf(id).rebuild();
        sourceOf(id).finishRebuild();
        server.tracker().wipe();
        server.tracker().rejoin(sourceOf(id));
        server.tracker().rejoin(replicaOf(id));
        FastDfsClient newcomer = client();

        assertThatThrownBy(() -> newcomer.append(id, utf8("b"))).isInstanceOf(Unavailable.class);
        assertThatThrownBy(() -> newcomer.delete(id)).isInstanceOf(Unavailable.class);
    }

    @Test
    void aNewGroupNeedsNoSettledTracker() {
        // Embedded storages have joined at the epoch.
        Clock soonAfter = Clock.fixed(Instant.ofEpochSecond(60), ZoneOffset.UTC);
        server = closing(EmbeddedFastDfs.builder().clock(soonAfter).start());
        FileId id = client().uploadAppender(utf8("abc"), "log");
        server.tracker().wipe();
        server.tracker().rejoin();
        FastDfsClient newcomer = client();

        newcomer.truncate(id, 2);

        assertEverywhere(newcomer.regenerate(id), "ab");
        assertThat(server.storage().requests(FastDfsCommand.REGENERATE)).isEqualTo(1);
    }

    @Test
    void aGroupThatWasNewWhenFirstListedStaysTrustedThroughTrackerRestarts() {
        SettableClock early = new SettableClock();
        early.advance(Duration.between(early.instant(), Instant.ofEpochSecond(60)));
        server = closing(EmbeddedFastDfs.builder().clock(early).start());
        server.tracker().wipe();
        server.tracker().rejoin();
        FastDfsClient fromTheStart = client();
        FileId id = fromTheStart.uploadAppender(utf8("abc"), "log");
        fromTheStart.truncate(id, 2);
        early.advance(Duration.ofMinutes(6));
        server.tracker().wipe();
        server.tracker().rejoin();

        assertThat(fromTheStart.checkReplicas(id)).hasSize(1);
        assertThatThrownBy(() -> client().checkReplicas(id)).isInstanceOf(Unavailable.class);
    }

    @Test
    void aFileIsDeletedOnlyOnceItsMovedSourceHasPassedOnItsMetadata() throws Exception {
        files = closing(builder().networkTimeout(Duration.ofSeconds(30)).build());
        FileId id = ordinary("x");
        EmbeddedStorage owner = replicaOf(id);
        server.pauseReplication();
        files.setMetadata(id, Map.of("k", "v"));
        sourceOf(id).changeAddress();

        CompletableFuture<Void> delete = CompletableFuture.runAsync(() -> files.delete(id));
        await().pollInterval(Duration.ofMillis(1))
                .until(() -> delete.isDone() || owner.requests(FastDfsCommand.GET_METADATA) > 1);
        server.resumeReplication();
        delete.get();

        assertThat(server.storages()).allSatisfy(storage -> {
            assertThat(storage.fileIds()).isEmpty();
            assertThat(storage.metadata(id.toString())).isEmpty();
        });
    }

    @Test
    void noWriteOvertakesAnAppendWhicheverClientMadeIt() {
        FileId appended = appender("a");
        FileId modified = appender("a");
        FastDfsClient other = client();
        server.pauseReplication();
        files.append(appended, utf8("b"));
        other.append(appended, utf8("c"));
        files.append(modified, utf8("b"));
        other.modify(modified, 2, Content.of(utf8("c")));

        assertEverywhere(appended, "abc");
        assertEverywhere(modified, "abc");
        assertThat(server.fileIds()).containsExactlyInAnyOrder(appended.toString(), modified.toString());
    }

    @ParameterizedTest
    @ValueSource(strings = {"6.16.1", "6.06"})
    void anAppendThatBeganBeforeAnotherAndEndsAfterItReachesTheReplicas(String version) {
        server.storages().forEach(storage -> storage.setVersion(version));
        files = closing(builder().networkTimeout(Duration.ofSeconds(30)).build());
        FastDfsClient other =
                closing(builder().networkTimeout(Duration.ofSeconds(30)).build());
        FileId id = appender("");
        files.append(id, utf8("a"));
        AtomicBoolean overlapped = new AtomicBoolean();

        files.append(id, Content.of(utf8("b".repeat(400_000))).withProgress((sent, total) -> {
            if (sent == total && !overlapped.getAndSet(true)) {
                WithStoppedTime.until(() -> sourceOf(id).requests(FastDfsCommand.APPEND) == 2);
                other.append(id, utf8("c".repeat(400_000)));
            }
        }));

        assertEverywhere(id, "a" + "c".repeat(400_000) + "b".repeat(400_000));
    }

    @Test
    void anAppendThatBeginsBetweenAnotherAndItsFenceWaitsItsTurn() throws Exception {
        files = closing(builder().networkTimeout(Duration.ofSeconds(30)).build());
        FastDfsClient other = closing(builder()
                .scheduler(new StoppedScheduler(closing(Scheduler.shared())))
                .build());
        FileId id = appender("a");
        server.pauseReplication();
        List<Future<?>> second = new ArrayList<>();

        // A short append reports its progress before it is sent.
        files.append(id, Content.of(utf8("b")).withProgress((sent, total) -> {
            second.add(CompletableFuture.runAsync(() -> other.append(id, utf8("cc"))));
            WithStoppedTime.until(
                    () -> second.get(0).isDone() || sourceOf(id).requests(FastDfsCommand.SYNC_RENAME) > 2);
        }));
        second.get(0).get();

        assertEverywhere(id, "abcc");
        assertThat(sourceOf(id).fileOf(id + "_held-m-m")).doesNotExist();
        assertThat(sourceOf(id).fileOf(id + "_free-m-m")).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(ints = {5, 100_000})
    void anAppendThatIsCancelledBeforeItLeavesIsNotSentAndFreesItsLock(int size) {
        FileId id = appender("a");
        Content cancelled = Content.of(new byte[size]).withProgress((sent, total) -> {
            throw new CancellationException();
        });

        assertThatThrownBy(() -> files.append(id, cancelled)).isInstanceOf(CancellationException.class);

        assertThat(sourceOf(id).requests(FastDfsCommand.APPEND)).isZero();
        assertThat(sourceOf(id).fileOf(id + "_held-m-m")).doesNotExist();
        assertEverywhere(id, "a");
    }

    @Test
    void theLockOfAClientThatDiedIsTakenOver() throws IOException {
        FileId id = appender("a");
        Files.createFile(sourceOf(id).fileOf(id + "_held-m-m"));

        closing(builder().networkTimeout(Duration.ofMillis(500)).build()).append(id, utf8("b"));

        assertEverywhere(id, "ab");
        assertThat(sourceOf(id).fileOf(id + "_held-m-m")).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void nothingIsAppendedUntilTheStorageHasUndoneAnAbandonedAppend(int storages) {
        start(storages);
        files = closing(builder().networkTimeout(Duration.ofSeconds(30)).build());
        FileId id = appender("a");
        sourceOf(id).delayRollbacks(Duration.ofMillis(200));

        Content cancelled = Content.of(Support.random(Support.LARGE)).withProgress((sent, total) -> {
            if (sent == total) {
                throw new CancellationException();
            }
        });
        assertThatThrownBy(() -> files.append(id, cancelled)).isInstanceOf(CancellationException.class);
        files.append(id, utf8("b"));
        assertEverywhere(id, "ab");

        byte[] tail = sentInPieces(70);
        files.append(id, tail);
        byte[] whole =
                ByteBuffer.allocate(2 + tail.length).put(utf8("ab")).put(tail).array();
        assertThat(server.storages())
                .allSatisfy(
                        storage -> assertThat(storage.content(id.toString())).contains(whole));
    }

    @Test
    void anOlderStorageIsNotMadeToReadTheWholeFileForEachAppend() {
        server.storages().forEach(storage -> storage.setVersion("6.06"));
        files = client();
        FileId id = appender("a");
        FastDfsClient other = client();

        for (int i = 0; i < 5; i++) {
            files.append(id, utf8("b"));
            other.append(id, utf8("c"));
        }
        assertThat(sourceOf(id).requests(FastDfsCommand.FILE_INFO)).isEqualTo(2);
        assertThat(sourceOf(id).requests(FastDfsCommand.MODIFY)).isZero();

        other.truncate(id, 2);
        files.append(id, utf8("d"));
        assertEverywhere(id, "abd");
    }

    @Test
    void aFileIsDeletedOnAReplicaOnlyIfNothingOfItIsOnItsWay() {
        FileId log = appender("a");
        EmbeddedStorage source = sourceOf(log);
        server.storages().forEach(storage -> storage.setReadOnly(storage != source));
        files = client();
        FileId tagged = ordinary("x");
        FileId settled = ordinary("x");
        server.storages().get(2).pauseReplication();
        FileId onOneReplica = ordinary("x");
        server.pauseReplication();
        files.setMetadata(tagged, Map.of("k", "v"));
        source.stop();

        for (FileId id : List.of(log, tagged, onOneReplica)) {
            assertThatThrownBy(() -> files.delete(id)).isInstanceOf(Unavailable.class);
        }
        files.delete(settled);

        source.start();
        assertThatThrownBy(() -> files.setMetadata(settled, Map.of("k", "v"))).isInstanceOf(NotFound.class);
        server.resumeReplication();
        assertThat(server.storages()).allMatch(storage -> storage.fileIds().size() == 3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFileThatItsOwnerMaySendAgainIsNotDeletedOnAReplica(boolean isSlave) {
        EmbeddedStorage owner = server.storages().get(0);
        server.storages().forEach(storage -> storage.setReadOnly(storage != owner));
        FileId old = ordinary("x");
        FileId oldSlave = files.uploadSlave(old, "_old", utf8("x"), "bin");
        clock.advance(Duration.ofSeconds(3));
        FileId last = isSlave ? files.uploadSlave(old, "_s", utf8("last"), "bin") : ordinary("last");
        owner.pauseReplication();
        owner.stopInMidReplication();

        Throwable refusal = catchThrowable(() -> files.delete(last));
        files.delete(oldSlave);
        files.delete(old);
        owner.start();
        owner.resumeReplication();

        assertThat(server.storages())
                .allSatisfy(storage -> assertThat(storage.fileIds()).containsExactly(last.toString()));
        assertThat(refusal)
                .as("the delete of a file that is back")
                .isInstanceOf(Unavailable.class)
                .hasMessageContainingAll("could make the copies differ", "3 s before that storage's last heartbeat");
    }

    @Test
    void noPieceOvertakesAnother() {
        FileId appended = appender("");
        server.pauseReplication();
        byte[] tail = sentInPieces(70);
        files.append(appended, tail);
        server.resumeReplication();
        byte[] whole = sentInPieces(25);
        FileId uploaded = files.uploadAppender(
                Content.of(whole).withProgress((sent, total) -> {
                    // The replicas get the first piece, and then fall behind.
                    if (server.fileIds().size() > 1) {
                        server.pauseReplication();
                    }
                }),
                UploadOptions.defaults());
        server.resumeReplication();

        assertThat(sourceOf(appended).requests(FastDfsCommand.APPEND)).isGreaterThan(3);
        assertThat(server.storages()).allSatisfy(storage -> {
            assertThat(storage.content(appended.toString())).contains(tail);
            assertThat(storage.content(uploaded.toString())).contains(whole);
        });
    }

    @Test
    void aFenceThatFailsLeavesTheFileAsItWas() {
        FileId id = appender("a");
        sourceOf(id).failNext(FastDfsCommand.SYNC_UPDATE, 16);

        assertThatThrownBy(() -> files.append(id, utf8("b"))).isInstanceOf(Unavailable.class);
        files.append(id, utf8("c"));
        assertEverywhere(id, "ac");
    }

    @Test
    void aGroupOfOneStorageNeedsNoFence() {
        start(1);
        files = client();
        FileId id = appender("a");
        files.append(id, utf8("b"));

        assertEverywhere(id, "ab");
        assertThat(server.storage().requests(FastDfsCommand.MODIFY)).isZero();
    }

    @Test
    void truncateWaitsForTheReplicas() {
        FileId id = appender("0123456789");
        server.pauseReplication();
        files.append(id, utf8("abcdefghij"));
        assertThatThrownBy(() -> files.truncate(id, 5))
                .isInstanceOf(Unavailable.class)
                .hasMessageContaining("caught up");

        server.resumeReplication();
        files.truncate(id, 15);
        assertEverywhere(id, "0123456789abcde");
    }

    @Test
    void noWriteFollowsATruncationThatIsStillOnItsWay() {
        FileId id = appender("0123456789");
        server.pauseReplication();
        assertThatThrownBy(() -> files.truncate(id, 2))
                .isInstanceOf(OutcomeUnknown.class)
                .hasMessageContaining("not every replica has followed");
        assertThatThrownBy(() -> files.append(id, utf8("x")))
                .isInstanceOf(Unavailable.class)
                .hasMessageContaining("overtake");

        server.resumeReplication();
        files.append(id, utf8("x"));
        assertEverywhere(id, "01x");
    }

    @Test
    void aTruncationThatRacesWithAnotherClientsWriteIsReported() throws Exception {
        FileId id = appender("0123456789");
        EmbeddedStorage source = sourceOf(id);
        Duration patience = Duration.ofSeconds(30);
        FastDfsClient truncator = closing(
                builder().connectTimeout(patience).networkTimeout(patience).build());
        EmbeddedStorage lastAsked = server.storages().get(2);
        lastAsked.freeze();
        CompletableFuture<Void> truncate = CompletableFuture.runAsync(() -> truncator.truncate(id, 6));
        await().pollInterval(Duration.ofMillis(1)).until(() -> replicaOf(id).requests(FastDfsCommand.FILE_INFO) > 0);
        // The source has been compared by now. It never passes on a write that ends past the cut.
        Files.writeString(source.fileOf(id.toString()), "0123XXXX89");
        lastAsked.thaw();

        assertThatThrownBy(truncate::join).hasCauseInstanceOf(OutcomeUnknown.class);
    }

    @Test
    void metadataThatIsClearedAndSetAgainReachesTheReplicas() {
        FileId id = ordinary("x");
        files.setMetadata(id, Map.of("k", "1"));
        server.pauseReplication();
        files.setMetadata(id, Map.of());
        client().mergeMetadata(id, Map.of("k", "2"));

        server.resumeReplication();
        assertThat(server.storages()).map(s -> s.metadata(id.toString())).containsOnly(Map.of("k", "2"));
    }

    @Test
    void aSlaveIsStoredAgainOnlyOnceTheOldOneIsGone() {
        FileId master = ordinary("x");
        FileId slave = files.uploadSlave(master, "_s", utf8("old"), "bin");
        server.pauseReplication();
        client().delete(slave);
        assertThatThrownBy(() -> files.uploadSlave(master, "_s", utf8("new"), "bin"))
                .isInstanceOf(Unavailable.class);

        server.resumeReplication();
        files.uploadSlave(master, "_s", utf8("new"), "bin");
        assertEverywhere(slave, "new");
    }

    @Test
    void theLateDeleteOfASlaveCannotRemoveItsReplacement() {
        FileId master = ordinary("x");
        FileId slave = files.uploadSlave(master, "_s", utf8("old"), "bin");
        EmbeddedStorage owner = sourceOf(master);
        owner.pauseReplication();
        owner.stop();
        files.delete(slave);
        clock.advance(Duration.ofSeconds(5));
        owner.start();
        FastDfsClient other = client();

        assertThatThrownBy(() -> other.delete(slave))
                .isInstanceOf(Unavailable.class)
                .hasMessageContaining("missed a delete");

        owner.resumeReplication();
        assertThatThrownBy(() -> other.delete(slave)).isInstanceOf(NotFound.class);
        other.uploadSlave(master, "_s", utf8("new"), "bin");
        assertEverywhere(slave, "new");
    }

    @Test
    void aSlaveIsNotDeletedOnAReplicaWhileItsOwnerIsOnlySilent() {
        FileId slave = files.uploadSlave(ordinary("x"), "_s", utf8("old"), "bin");
        FastDfsClient impatient =
                closing(builder().connectTimeout(Duration.ofMillis(500)).build());
        sourceOf(slave).freeze();

        assertThatThrownBy(() -> impatient.delete(slave)).isInstanceOfAny(Unavailable.class, OutcomeUnknown.class);

        assertThat(replicaOf(slave).content(slave.toString())).isPresent();
        sourceOf(slave).thaw();
    }

    @Test
    void aSlaveWhoseDeleteHasNotReachedTheNewOwnerIsNoDuplicate() {
        FileId master = ordinary("x");
        FileId slave = files.uploadSlave(master, "_s", utf8("old"), "bin");
        server.pauseReplication();
        files.delete(slave);
        sourceOf(master).changeAddress();
        assertThatThrownBy(() -> files.uploadSlave(master, "_s", utf8("new"), "bin"))
                .isInstanceOf(Unavailable.class);

        server.resumeReplication();
        files.uploadSlave(master, "_s", utf8("new"), "bin");
        assertEverywhere(slave, "new");
    }

    @Test
    void afterTheSourceMovesEveryClientChangesTheSameCopy() {
        FileId id = appender("0");
        sourceOf(id).changeAddress();
        server.pauseReplication();
        for (int i = 1; i <= 9; i++) {
            files.append(id, utf8("" + i));
            files.mergeMetadata(id, Map.of("k" + i, "v"));
        }
        assertThat(files.download(id)).asString().isEqualTo("0123456789");
        server.resumeReplication();
        client().append(id, utf8("!"));

        assertEverywhere(id, "0123456789!");
        assertThat(server.storages()).allMatch(s -> s.metadata(id.toString()).size() == 9);
    }

    @Test
    void aMovedSourceHandsOverOnlyOnceItsChangesHaveArrived() {
        FileId id = appender("a");
        server.pauseReplication();
        files.append(id, utf8("b"));
        files.setMetadata(id, Map.of("k", "1"));
        sourceOf(id).changeAddress();

        FastDfsClient other = client();
        assertThatThrownBy(() -> other.append(id, utf8("c"))).isInstanceOf(Unavailable.class);
        assertThatThrownBy(() -> other.mergeMetadata(id, Map.of("l", "2"))).isInstanceOf(Unavailable.class);
        assertThat(files.download(id)).asString().isEqualTo("ab");

        server.resumeReplication();
        other.append(id, utf8("c"));
        assertEverywhere(id, "abc");
    }

    @Test
    void nothingChangesWhileTheSourceIsDownUntilItIsRemoved() {
        FileId id = ordinary("x");
        EmbeddedStorage source = sourceOf(id);
        source.stop();

        for (Runnable change : new Runnable[] {
            () -> files.mergeMetadata(id, Map.of("k", "v")), () -> files.uploadSlave(id, "_s", utf8("s"), "bin")
        }) {
            assertThatThrownBy(change::run)
                    .isInstanceOf(Unavailable.class)
                    .hasMessageContainingAll(
                            source.address(), "fdfs_monitor client.conf delete group1 " + FileNames.source(id));
        }

        source.remove();
        files.mergeMetadata(id, Map.of("k", "v"));
        assertThat(client().metadata(id)).isEqualTo(Map.of("k", "v"));
        files.delete(id);
        assertThat(client().exists(id)).isFalse();
    }

    @Test
    void aFileThatALostSourceGaveToOneReplicaCanBeDeleted() {
        for (int behind = 0; behind < 2; behind++) {
            start(3);
            files = client();
            EmbeddedStorage lagging = server.storages().get(1 + behind);
            lagging.pauseReplication();
            FileId id = ordinary("x");
            assertThat(sourceOf(id)).isSameAs(server.storage());
            server.storage().remove();
            lagging.resumeReplication();

            assertThat(files.exists(id)).isTrue();
            files.delete(id);
            assertThat(client().exists(id)).isFalse();
        }
    }

    @Test
    void aReadOnlySourceTakesOnlyDeletes() {
        FileId id = ordinary("x");
        server.pauseReplication();
        sourceOf(id).setReadOnly(true);
        // A real mark takes a restart, which outlasts the second for which a client trusts its list of the group.
        files.storages("group1");

        assertThatThrownBy(() -> files.mergeMetadata(id, Map.of("k", "v")))
                .isInstanceOf(Unavailable.class)
                .hasMessageContaining("read-only");
        files.delete(id);
        server.resumeReplication();
        assertThat(server.storages()).allMatch(storage -> storage.fileIds().isEmpty());
    }

    /** Content with a ping where the storage's buffer ends, in a request whose head has this length. */
    private static byte[] sentInPieces(int head) {
        ByteBuffer bytes = ByteBuffer.wrap(Support.random(Support.LARGE));
        return bytes.position(256 * 1024 - head)
                .putLong(0)
                .put((byte) 111)
                .put((byte) 0)
                .array();
    }

    private void assertEverywhere(FileId id, String content) {
        server.storages().forEach(EmbeddedStorage::start);
        server.resumeReplication();
        assertThat(server.storages())
                .allSatisfy(storage -> assertThat(storage.content(id.toString()).orElseThrow())
                        .asString()
                        .isEqualTo(content));
    }
}
