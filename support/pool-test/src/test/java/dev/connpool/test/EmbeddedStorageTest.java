package dev.connpool.test;

import static dev.connpool.test.Wire.GROUP;
import static dev.connpool.test.Wire.header;
import static dev.connpool.test.Wire.number;
import static dev.connpool.test.Wire.numberAt;
import static dev.connpool.test.Wire.uploadFields;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.connpool.test.Wire.Reply;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EmbeddedStorageTest {
    /** The standard check value of CRC-32, for "123456789". */
    private static final int CHECK_CRC = 0xCBF43926;

    @TempDir
    Path folder;

    private EmbeddedFastDfs server;
    private Wire wire;

    @BeforeEach
    void start() throws IOException {
        server = EmbeddedFastDfs.start(folder.resolve("data"));
        wire = new Wire(server.storage());
    }

    @AfterEach
    void stop() throws IOException {
        wire.close();
        server.close();
    }

    @Test
    void aNameCarriesTheSizeAndCrcOfItsFile() throws IOException {
        String name = wire.upload("123456789", "txt");

        assertThat(name).matches("M00/00/[0-9A-F]{2}/[\\w-]{27}\\d{3}\\.txt");
        ByteBuffer fields = ByteBuffer.wrap(Base64.getUrlDecoder().decode(name.substring(10, 37)));
        assertThat(fields.getLong(8)).isNegative();
        assertThat(fields.getInt(12)).isEqualTo(9);
        assertThat(fields.getInt(16)).isEqualTo(CHECK_CRC);
    }

    @Test
    void aRangeIsClampedToTheEndOfTheFile() throws IOException {
        String name = wire.upload("123456789", "");

        assertThat(wire.download(name, 2, 3).body()).isEqualTo("345");
        assertThat(wire.download(name, 7, 100).body()).isEqualTo("89");
    }

    @Test
    void status22EndsTheConnectionAndStatus2DoesNot() throws IOException {
        String deleted = wire.upload("x", "");
        wire.ok(12, GROUP + deleted);

        assertThat(wire.download(deleted, 0, 0).status()).isEqualTo(2);
        assertThat(wire.download(wire.upload("", ""), 0, 0).status()).isEqualTo(22);
        assertThat(wire.in.read()).isEqualTo(-1);
    }

    @Test
    void anAppenderFileChangesAndThenBecomesOrdinary() throws IOException {
        String name = wire.uploadAppender("1xx");
        wire.ok(24, number(name.length()) + number(8) + name + "456789ab");
        wire.ok(34, number(name.length()) + number(1) + number(2) + name + "23");
        wire.ok(36, number(name.length()) + number(9) + name);
        String info = wire.ok(22, GROUP + name);
        String ordinary = wire.ok(38, name).substring(16);

        assertThat(info).hasSize(40);
        assertThat(numberAt(info, 0)).isEqualTo(9);
        assertThat(numberAt(info, 16)).isEqualTo(CHECK_CRC);
        assertThat(wire.content(ordinary)).isEqualTo("123456789");
        assertThat(server.fileIds()).containsExactly("group1/" + ordinary);
        assertThat(wire.call(24, number(44) + number(1) + ordinary + "x").status())
                .isEqualTo(22);
    }

    @Test
    void anEmptyAppendIsAnsweredWithAnEcho() throws IOException {
        String request = number(44) + number(0) + wire.uploadAppender("a");

        assertThat(wire.ok(24, request)).hasSize(60).isEqualTo(request);
    }

    @Test
    void aBrokenUploadOrAppendLeavesNoTrace() throws IOException {
        String name = wire.uploadAppender("kept");
        try (Wire upload = new Wire(server.storage());
                Wire append = new Wire(server.storage())) {
            upload.write(header(11, 115) + uploadFields(100, "") + "partial");
            append.write(header(24, 160) + number(44) + number(100) + name + "partial");
            await().until(() -> server.folder().resolve(".incoming").toFile().list().length == 2);
        }
        await().until(() -> server.storage().openConnections() == 1);

        assertThat(server.fileIds()).containsExactly("group1/" + name);
        assertThat(wire.content(name)).isEqualTo("kept");
        assertThat(server.folder().resolve(".incoming")).isEmptyDirectory();
    }

    @Test
    void aSlaveIsNamedAfterItsMasterAndCannotBeReplaced() throws IOException {
        String master = wire.upload("big", "jpg");
        String slave = wire.uploadSlave(master, "_small", "png", "small").body().substring(16);

        assertThat(slave).isEqualTo(master.replace(".jpg", "_small.png"));
        assertThat(wire.uploadSlave(master, "_small", "png", "other").status()).isEqualTo(17);
        assertThat(wire.content(slave)).isEqualTo("small");
    }

    @Test
    void metadataIsSortedMergedCutAndRemoved() throws IOException {
        String name = wire.upload("x", "");
        assertThat(wire.call(15, GROUP + name)).isEqualTo(new Reply(2, ""));

        wire.setMetadata(name, 'O', "b\2old\1a\2one");
        assertThat(wire.ok(15, GROUP + name)).isEqualTo("a\2one\1b\2old");

        wire.setMetadata(name, 'M', "b\2" + "v".repeat(300));
        assertThat(wire.ok(15, GROUP + name)).isEqualTo("a\2one\1b\2" + "v".repeat(256));

        wire.setMetadata(name, 'O', "");
        assertThat(wire.call(15, GROUP + name).status()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "../../outside.txt",
                "M00/../../../outside.txt",
                "M00/00/00/../../../../../outside.txt",
                "M00/00/00/..\\..\\..\\..\\..\\outside.txt",
                "M00/00/00/AAAAAAAAAAAAAAAAAAAAAAAAAAA/../../../../../../outside.txt",
                "M00/00/00/.."
            })
    void noNameReachesOutsideTheFolder(String name) throws IOException {
        Path outside = Files.writeString(folder.resolve("outside.txt"), "private");
        Files.createDirectories(server.folder().resolve("group1/M00/00/00/" + "A".repeat(27)));

        assertThat(wire.download(name, 0, 0).status()).isIn(2, 22);
        try (Wire second = new Wire(server.storage())) {
            assertThat(second.call(12, GROUP + name).status()).isIn(2, 22);
        }
        assertThat(outside).hasContent("private");
    }

    @Test
    void aPrefixOrAnExtensionCannotHoldAPath() throws IOException {
        String master = wire.upload("x", "");

        assertThat(wire.uploadSlave(master, "/../../../../..", "", "x").status())
                .isEqualTo(22);
        try (Wire second = new Wire(server.storage())) {
            assertThat(second.call(11, uploadFields(1, "/../x") + "x").status()).isEqualTo(22);
        }
        assertThat(server.fileIds()).hasSize(1);
    }

    @Test
    void aPipelinedRequestEndsTheConnection() throws IOException {
        wire.write(header(111, 0) + header(111, 0));

        assertThat(wire.in.read()).isEqualTo(-1);
    }

    @Test
    void aPlannedFailureStrikesOnce() throws IOException {
        server.storage().failNext(FastDfsCommand.UPLOAD, 5);

        assertThat(wire.call(11, uploadFields(1, "") + "x").status()).isEqualTo(5);
        assertThat(wire.content(wire.upload("y", ""))).isEqualTo("y");
        assertThat(server.storage().requests(FastDfsCommand.UPLOAD)).isEqualTo(2);
    }
}
