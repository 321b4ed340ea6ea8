package dev.connpool.fastdfs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.fastdfs.FastDfsException.BadRequest;
import dev.connpool.fastdfs.internal.protocol.FileNames;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.time.Instant;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FileIdTest {
    private static final String TEXT = "group1/M00/00/00/fwAAAWVd7l2AcQd1AAAABTYQpoY123.jpg";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "%s",
                "/%s",
                " %s\n",
                "http://host/%s",
                "HTTPS://host:8080/cdn/%s?token=a&ts=1#top",
                "http://[::1]/%s",
                "host:8888/%s",
                "files.example.com/cdn/%s?token=a",
                "10.0.0.1/%s",
                "localhost/%s",
                "//host/%s",
                "http://host//%s",
                "%s?attname=a.jpg",
                "https://host/%s?attname=a b.jpg",
                "%s#page 2"
            })
    void readsEveryUsualForm(String form) {
        assertThat(FileId.parse(form.formatted(TEXT))).hasToString(TEXT).isEqualTo(FileId.parse(TEXT));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "group1",
                "%s/..",
                "../%s",
                "a/%s",
                "%s\0",
                "%s x",
                "ftp://host/%s",
                "seventeenlettersx%s",
                "group1/M00/00/00/short.jpg"
            })
    void refusesEverythingElse(String form) {
        assertThatThrownBy(() -> FileId.parse(form.replace("%s", TEXT)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("is not a FastDFS file id")
                .hasMessageNotContaining("\0");
    }

    @Test
    void readsSlashesAsWindowsJsonAndUrlsWriteThem() {
        for (String slash : List.of("\\", "\\/", "%2F")) {
            assertThat(FileId.valueOf(TEXT.replace("/", slash))).hasToString(TEXT);
            assertThat(FileId.valueOf(TEXT.replace("1/", "1" + slash))).hasToString(TEXT);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"http://host", "//host", "host:8888", "files.example.com"})
    void neverTakesAHostForTheGroup(String host) {
        assertThatThrownBy(() -> FileId.parse(TEXT.replace("group1", host))).isInstanceOf(FileId.Malformed.class);
    }

    @Test
    void aNameOfOrdinaryLengthIsNoSlaveWhateverItsTrunkBit() {
        FileId id = FileId.parse("group2/M01/07/9B/wKgVSluXLGq5xwjdAAAnjOoyunk680.png");

        assertThat(id.kind()).isEqualTo(FileId.Kind.ORDINARY);
        assertThat(FileNames.size(id)).isEqualTo(10_124);
    }

    @Test
    void survivesSerialization() throws Exception {
        FileId slave = FileId.parse(TEXT).slave("12", "c");
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(slave);
        FileId copy = (FileId) new ObjectInputStream(Support.stream(bytes.toByteArray())).readObject();

        assertThat(List.<Object>of(copy, copy.kind(), copy.created()))
                .containsExactly(slave, FileId.Kind.SLAVE, slave.created());
    }

    @Test
    void readsTheFieldsOfAName() {
        FileId id = FileId.parse(TEXT);

        assertThat(List.<Object>of(
                        id.group(),
                        id.extension(),
                        FileNames.source(id),
                        FileNames.size(id),
                        FileNames.crc(id),
                        id.created()))
                .containsExactly("group1", "jpg", "127.0.0.1", 5L, 0x3610a686, Instant.parse("2023-11-22T12:04:45Z"));
    }

    @Test
    void refusesASlaveThatWouldBeMistakenForSomethingElse() {
        FileId master = FileId.parse(TEXT);

        assertThat(master.slave("_s", ".png")).hasToString(TEXT.replace(".jpg", "_s.png"));
        assertThatThrownBy(() -> master.slave(".jpg", "")).isInstanceOf(BadRequest.class);
        assertThatThrownBy(() -> master.slave(".jpg-m", "")).isInstanceOf(BadRequest.class);
    }

    @Property(seed = "2", tries = 500)
    void anyChangeGivesAnIdOrAClearRefusal(
            @ForAll @IntRange(max = 51) int at, @ForAll char inserted, @ForAll boolean replace) {
        String text = TEXT.substring(0, at) + inserted + TEXT.substring(Math.min(TEXT.length(), replace ? at + 1 : at));
        FileId id;
        try {
            id = FileId.parse(text);
        } catch (IllegalArgumentException e) {
            assertThat(e).hasMessageContaining("is not a FastDFS file id");
            return;
        }
        assertThat(FileId.parse(id.toString())).isEqualTo(id);
        assertThat(id.toString()).matches("[\\w./-]+").doesNotContain("/..");
        assertThat(FileNames.size(id)).isNotNegative();
    }

    @ParameterizedTest
    @ValueSource(strings = {"%s", "/%s", "https://host/%s?token=a&ts=1", "host:8888/cdn/%s", "group1/%s"})
    void readsTextWithoutAGroupAsAFileOfTheGivenOne(String form) {
        assertThat(FileId.parseInGroup(
                        "group1", form.formatted(FileId.parse(TEXT).path())))
                .hasToString(TEXT);
    }

    @Test
    void saysWhatIsWrongWithTheGroup() {
        assertThatThrownBy(() -> FileId.parse(TEXT.replace("group1", "https://host")))
                .hasMessageContaining("parseInGroup");
        assertThatThrownBy(() -> FileId.parseInGroup("group2", TEXT))
                .isInstanceOf(FileId.Malformed.class)
                .hasMessageContaining("expected the group group2");
        assertThatThrownBy(() -> FileId.parseInGroup("a/b", FileId.parse(TEXT).path()))
                .isInstanceOf(FileId.Malformed.class);
    }
}
