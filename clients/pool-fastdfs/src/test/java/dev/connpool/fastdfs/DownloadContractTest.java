package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.LARGE;
import static dev.connpool.fastdfs.Support.random;
import static dev.connpool.fastdfs.Support.utf8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.FastDfsException.BadRequest;
import dev.connpool.fastdfs.FastDfsException.Corrupt;
import dev.connpool.fastdfs.FastDfsException.NotFound;
import dev.connpool.fastdfs.TestCluster.Node;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import dev.connpool.fastdfs.internal.protocol.LegacyCrcTest;
import dev.connpool.test.FaultProxy;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DownloadContractTest extends Contract {
    @Test
    void everyDestinationGetsTheSameBytes() throws IOException {
        for (int size : new int[] {0, 1, 5000, LARGE}) {
            byte[] bytes = random(size);
            for (FileId id : List.of(files.upload(bytes, "bin"), files.uploadAppender(bytes, "bin"))) {
                Path target = folder.resolve("target");
                ByteArrayOutputStream out = new ByteArrayOutputStream();

                assertThat(files.download(id)).isEqualTo(bytes);
                assertThat(files.download(id, target)).isEqualTo(size);
                assertThat(Files.readAllBytes(target)).isEqualTo(bytes);
                assertThat(files.download(id, out)).isEqualTo(size);
                assertThat(out.toByteArray()).isEqualTo(bytes);
                try (InputStream in = files.open(id)) {
                    assertThat(in.readAllBytes()).isEqualTo(bytes);
                    assertThat(in.read()).isEqualTo(-1);
                }
            }
        }
        assertThat(folder.toFile().list()).containsExactly("target");
    }

    @Test
    void rangesMeanTheSameOnEveryVersion() {
        byte[] bytes = utf8("0123456789");
        for (FileId id : List.of(files.upload(bytes, "txt"), files.uploadAppender(bytes, "txt"))) {
            assertThat(files.download(id, 2, 3)).asString().isEqualTo("234");
            assertThat(files.download(id, 0, 10)).isEqualTo(bytes);
            assertThat(files.download(id, 0, 11)).isEqualTo(bytes);
            assertThat(files.download(id, 7, 100)).asString().isEqualTo("789");
            assertThat(files.download(id, 7, Long.MAX_VALUE)).asString().isEqualTo("789");
            assertThat(files.download(id, 7, Long.MAX_VALUE - 1)).asString().isEqualTo("789");
            assertThat(files.download(id, 3, 0)).isEmpty();
            assertThat(files.download(id, 10, 5)).isEmpty();
            assertThat(files.open(id, 4, 2)).hasContent("45");
            for (long length : new long[] {1, Long.MAX_VALUE}) {
                assertThatThrownBy(() -> files.download(id, 11, length))
                        .isInstanceOf(BadRequest.class)
                        .hasMessageContaining("past the end of its 10 bytes");
            }
            assertThatThrownBy(() -> files.download(id, -1, 1)).isInstanceOf(BadRequest.class);
        }
    }

    @Test
    void aMissingFileIsNotFoundAndCostsNoConnection() {
        FileId id = missingFile();
        FileId empty = files.upload(new byte[0], "");
        files.delete(empty);

        assertThat(files.exists(id)).isFalse();
        assertThatThrownBy(() -> files.download(id))
                .isInstanceOf(NotFound.class)
                .hasMessageContainingAll(
                        "download", id.toString(), cluster.storages().get(0).address(), "no such file");
        for (Runnable call : List.<Runnable>of(
                () -> files.download(empty),
                () -> files.open(id),
                () -> files.info(id),
                () -> files.delete(id),
                () -> files.metadata(id),
                () -> files.setMetadata(id, Map.of("k", "v")))) {
            assertThatThrownBy(call::run).isInstanceOf(NotFound.class);
        }
        assertThat(Support.closedConnections(files)).isZero();
    }

    @Test
    void aFileOfAnUnknownGroupIsUnavailable() {
        FileId id = FileId.parse("nowhere/" + missingFile().path());

        for (Runnable call :
                List.<Runnable>of(() -> files.exists(id), () -> files.download(id), () -> files.delete(id))) {
            assertThatThrownBy(call::run)
                    .isInstanceOf(FastDfsException.Unavailable.class)
                    .hasMessageContaining("knows no group nowhere");
        }
    }

    @Test
    void aMissingFileLeavesTheTargetAlone() throws IOException {
        Path target = Files.writeString(folder.resolve("precious"), "mine");

        assertThatThrownBy(() -> files.download(missingFile(), target)).hasMessageContaining("no such file");
        assertThat(target).hasContent("mine");
        assertThat(folder.toFile().list()).containsExactly("precious");
    }

    @Test
    void aReplacedTargetKeepsItsPermissionsAndItsLinks() throws IOException {
        assumeTrue(folder.getFileSystem().supportedFileAttributeViews().contains("posix"), "needs POSIX files");
        Path target = Files.writeString(folder.resolve("secret"), "old");
        Files.setPosixFilePermissions(target, PosixFilePermissions.fromString("rw-------"));
        Path link = Files.createSymbolicLink(folder.resolve("link"), target);

        files.download(files.upload(utf8("new"), ""), link);

        assertThat(link).isSymbolicLink();
        assertThat(target).hasContent("new");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(target)))
                .isEqualTo("rw-------");
    }

    @Test
    void aTargetEndsUpAsIfItHadBeenWrittenTo() throws IOException {
        assumeTrue(folder.getFileSystem().supportedFileAttributeViews().contains("unix"), "needs Unix files");
        FileId id = files.upload(utf8("new"), "");
        Path dangling = Files.createSymbolicLink(folder.resolve("dangling"), Path.of("absent"));
        Path linked = Files.writeString(folder.resolve("linked"), "old and long");
        Path otherName = Files.createLink(folder.resolve("other name"), linked);
        Path owned = Files.writeString(folder.resolve("owned"), "old");
        if (Files.getAttribute(owned, "unix:uid").equals(0)) {
            Files.setAttribute(owned, "unix:uid", 1234);
            Files.setAttribute(owned, "unix:gid", 5678);
        }
        Map<String, Object> owners = Files.readAttributes(owned, "unix:uid,gid,mode");

        List.of(dangling, linked, owned).forEach(target -> files.download(id, target));

        assertThat(dangling).isSymbolicLink();
        assertThat(List.of(folder.resolve("absent"), otherName, owned))
                .allSatisfy(file -> assertThat(file).hasContent("new"));
        assertThat(Files.readAttributes(owned, "unix:uid,gid,mode")).isEqualTo(owners);
        assertThat(folder.toFile().list()).hasSize(5);
    }

    @Test
    void aFileWithAnotherHardLinkGrowsAndShrinks() throws IOException {
        assumeTrue(folder.getFileSystem().supportedFileAttributeViews().contains("unix"), "needs Unix files");
        Path target = Files.writeString(folder.resolve("target"), "old");
        Path otherName = Files.createLink(folder.resolve("other name"), target);

        for (String content : List.of("new and longer", "short", "equal")) {
            files.download(files.upload(utf8(content), ""), target);
            assertThat(otherName).hasContent(content);
        }
    }

    /** Linux keeps an access control list as an extended attribute too, but Java can set only those of users. */
    @Test
    void aReplacedFileKeepsItsExtendedAttributes() throws IOException {
        assumeTrue(Files.getFileStore(folder).supportsFileAttributeView("user"), "no extended attributes here");
        Path target = Files.writeString(folder.resolve("target"), "old and longer");
        Files.setAttribute(target, "user:origin", utf8("kept"));

        files.download(files.upload(utf8("new"), "txt"), target);

        assertThat(target).hasContent("new");
        assertThat(Files.getAttribute(target, "user:origin")).isEqualTo(utf8("kept"));
    }

    @Test
    void readsASlaveWhoseNameLooksOrdinary() throws IOException {
        assumeTrue(variant != TestCluster.Variant.REAL_TRUNK, "a storage cannot read it either");
        for (int size : new int[] {500, 1000, 1500}) {
            FileId master = files.upload(random(1000, 1), size == 500 ? "docx" : "q7_z");
            FileId slave = FileId.parse(master.slave("1", "png").toString());
            Node storage = cluster.storages().get(0);
            try (FastDfsConnection wire = Support.connect(new ServerAddress(storage.host(), storage.port()))) {
                wire.storage().uploadSlave(master, "1", "png", size, () -> wire.put(random(size)));
            }

            assertThat(files.download(slave)).isEqualTo(random(size));
            assertThat(files.open(slave)).hasBinaryContent(random(size));
            assertThat(files.download(slave, 10, Long.MAX_VALUE)).hasSize(size - 10);
            files.delete(master);
            assertThat(files.download(master.slave("1", "png"))).isEqualTo(random(size));
        }
    }

    @Test
    void aStreamClosedEarlyGivesNoByteToTheNextCall() throws IOException {
        FileId large = files.upload(random(LARGE), "bin");
        FileId small = files.upload(random(20), "bin");
        for (FileId id : List.of(large, small)) {
            InputStream in = files.open(id);
            assertThat(in.readNBytes(5)).hasSize(5);
            in.close();

            assertThatThrownBy(in::read).isInstanceOf(IOException.class);
            assertThat(files.download(small)).isEqualTo(random(20));
        }
    }

    @Test
    void aStreamThatIsReadToItsEndNeedsNoClose() throws IOException {
        assertThat(files.open(files.upload(random(20), "bin")).readNBytes(20)).isEqualTo(random(20));
        assertThat(Support.busy(files)).isZero();
    }

    @Test
    void aDamagedCopyIsCorruptAndNeverArrivesWhole() throws IOException {
        FileId id = files.upload(random(LARGE), "bin");
        Path target = Files.writeString(folder.resolve("precious"), "mine");
        byte[] flipped = random(LARGE);
        flipped[77] ^= 1;
        for (byte[] damaged :
                List.of(flipped, Arrays.copyOf(flipped, 99), Arrays.copyOf(random(LARGE), LARGE + 1), new byte[0])) {
            Files.write(cluster.firstCopy(id), damaged);
            ByteArrayOutputStream out = new ByteArrayOutputStream();

            assertThatThrownBy(() -> files.download(id)).isInstanceOf(Corrupt.class);
            assertThatThrownBy(() -> files.download(id, target)).isInstanceOf(Corrupt.class);
            assertThatThrownBy(() -> files.download(id, out)).isInstanceOf(Corrupt.class);
            assertThat(out.size()).isLessThan(LARGE);
        }
        assertThat(target).hasContent("mine");
        assertThat(folder.toFile().list()).containsExactly("precious");

        Files.write(cluster.firstCopy(id), flipped);
        try (InputStream in = files.open(id);
                FastDfsClient trusting = cluster.client().verify(false).build()) {
            assertThatThrownBy(() -> in.readNBytes(LARGE))
                    .isInstanceOf(IOException.class)
                    .hasCauseInstanceOf(Corrupt.class);
            assertThatThrownBy(in::read).hasCauseInstanceOf(Corrupt.class);
            assertThat(trusting.download(id)).isEqualTo(flipped);
        }
    }

    @Test
    void aFileStoredBeforeVersion512Verifies() throws IOException {
        FileId stored = files.upload(random(LARGE), "bin");
        byte[] fields = Base64.getUrlDecoder().decode(stored.path().substring(10, 37));
        ByteBuffer.wrap(fields).putInt(16, LegacyCrcTest.byteByByte(random(LARGE)));
        FileId old = FileId.parse(stored.toString()
                .replace(
                        stored.path().substring(10, 37),
                        Base64.getUrlEncoder().withoutPadding().encodeToString(fields)));
        Files.move(cluster.firstCopy(stored), cluster.firstCopy(old));

        try (InputStream in = files.open(old)) {
            assertThat(in.readAllBytes()).isEqualTo(random(LARGE));
        }
        assertThat(files.download(old)).isEqualTo(random(LARGE));
        assertThat(files.download(files.upload(random(99), ""))).isEqualTo(random(99));
    }

    @Test
    void aByteArrayIsRefusedPastItsLimit() {
        try (FastDfsClient small = cluster.client().maxInMemory(1000).build()) {
            FileId id = small.upload(random(1001), "bin");

            assertThatThrownBy(() -> small.download(id))
                    .isInstanceOf(BadRequest.class)
                    .hasMessageContainingAll("1001", "limit of 1000", "max-in-memory");
            assertThat(small.download(id, 1, 1000)).hasSize(1000);
        }
    }

    @Test
    void aReplyThatArrivesInPiecesIsRead() {
        Node tracker = cluster.trackers().get(0);
        Node storage = cluster.storages().get(0);
        try (FaultProxy toTracker = FaultProxy.to(tracker.host(), tracker.port());
                FaultProxy toStorage = FaultProxy.to(storage.host(), storage.port());
                FastDfsClient client = FastDfsClient.builder()
                        .trackers(toTracker.address())
                        .addressMap(Map.of(storage.address(), toStorage.address()))
                        .build()) {
            toTracker.split(7, Duration.ofMillis(1));
            toStorage.split(7, Duration.ofMillis(1));

            assertThat(client.download(client.upload(random(30), "bin"))).isEqualTo(random(30));
        }
    }
}
