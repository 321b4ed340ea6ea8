package dev.connpool.fastdfs.spring;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.FastDfsCommand;
import java.awt.Color;
import java.awt.Graphics2D;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.io.FileSystemResource;
import org.springframework.core.io.InputStreamResource;
import org.springframework.mock.web.MockMultipartFile;
import org.springframework.web.multipart.MultipartFile;
import reactor.core.publisher.Mono;

class FastDfsTemplateTest {
    private static final byte[] DIGITS = "0123456789".getBytes(UTF_8);
    private static final Thumbnail SMALL = Thumbnail.size(150, 150);

    private static EmbeddedFastDfs cluster;
    private static FastDfsClient files;
    private static FastDfsTemplate template;

    @BeforeAll
    static void start() {
        cluster = EmbeddedFastDfs.start();
        // The official library's old default, in which no Chinese name can be written.
        files = FastDfsClient.builder()
                .trackers(cluster.trackerAddresses())
                .charset(ISO_8859_1)
                .build();
        template = new FastDfsTemplate(files);
    }

    @AfterAll
    static void stop() {
        files.close();
        cluster.close();
    }

    private static MultipartFile part(String name, byte[] content) {
        return new MockMultipartFile("file", name, null, content);
    }

    private static FastDfsResource stored(FileId id) {
        return new FastDfsResource(files, id);
    }

    static Stream<String> names() {
        return Stream.of(
                "map.geojson",
                "Mr. Smith CV",
                "季度 报告 \"final\" a+b 100%.pdf",
                "照片.图片",
                "100%25 a+b; c=d.tar.gz",
                ".hidden",
                "ends with a dot.",
                "x".repeat(255),
                "😀".repeat(255));
    }

    @ParameterizedTest
    @MethodSource("names")
    void keepsAnyName(String name) {
        assertThat(stored(template.upload(part(name, DIGITS))).getFilename()).isEqualTo(name);
    }

    @Test
    void aNullArgumentIsRefusedByName() {
        MultipartFile file = part("a.txt", DIGITS);
        FileId id = template.upload(file);
        ReactiveFastDfsTemplate reactive = new ReactiveFastDfsTemplate(files);
        var photo = new ReactiveFastDfsTemplateTest.Photo(Mono.empty());

        assertRefusesNull("files", () -> new FastDfsResource(null, id));
        assertRefusesNull("id", () -> new FastDfsResource(files, null));
        assertRefusesNull("files", () -> new FastDfsTemplate(null));
        assertRefusesNull("file", () -> template.upload(null));
        assertRefusesNull("file", () -> FastDfsTemplate.nameOf(null));
        assertRefusesNull("metadata", () -> template.upload(file, (Map<String, String>) null));
        assertRefusesNull("metadata", () -> template.upload(file, Collections.singletonMap("owner", null)));
        assertRefusesNull("thumbnails", () -> template.upload(file, (Thumbnail[]) null));
        assertRefusesNull("thumbnails", () -> template.upload(file, SMALL, null));
        assertRefusesNull("master", () -> template.deleteWithSlaves(null));
        assertRefusesNull("otherSlaves", () -> template.deleteWithSlaves(id, (FileId) null));
        assertRefusesNull("files", () -> new ReactiveFastDfsTemplate(null));
        assertRefusesNull("file", () -> reactive.upload(null));
        assertRefusesNull("metadata", () -> reactive.upload(photo, (Map<String, String>) null));
        assertRefusesNull("thumbnails", () -> reactive.upload(photo, SMALL, null));
        assertRefusesNull("prefix", () -> SMALL.withPrefix(null));
        assertRefusesNull("format", () -> SMALL.withFormat(null));
        assertRefusesNull("image", () -> SMALL.idOf(null));
    }

    private static void assertRefusesNull(String name, ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageMatching(name + " must not (be|contain) null");
    }

    @Test
    void aNameLosesItsFoldersAndControlCharacters() {
        FileId id = template.upload(part("C:\\fakepath\\a\r\n\u0001.txt", DIGITS));
        FileId nameless = template.upload(part("", DIGITS));

        assertThat(stored(id).getFilename()).isEqualTo("a___.txt");
        assertThat(id.extension()).isEqualTo("txt");
        assertThat(nameless.toString()).endsWith("/" + stored(nameless).getFilename());
    }

    @Test
    void metadataOfOtherClientsIsCheckedAgain() {
        FileId id = files.upload(DIGITS, "txt");
        files.setMetadata(id, Map.of("name.0", "../a\r\n", "name.1", "b", "content-type", "*/*", "slave.0", "?/?"));

        assertThat(stored(id).getFilename()).isEqualTo("a__b");
        assertThat(stored(id).getContentType()).isNull();
        template.deleteWithSlaves(id);
        assertThat(stored(id).exists()).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            text/plain; charset=gbk; x="<b>" | text/plain;charset=GBK
            Image/PNG                        | image/png
            nonsense                         |
            text/plain; charset=nonsense     |
            """)
    void keepsAUsableContentType(String sent, String kept) {
        FileId id = template.upload(new MockMultipartFile("file", "a", sent, DIGITS), Map.of("owner", "x"));

        assertThat(files.metadata(id).get("content-type")).isEqualTo(kept);
        assertThat(files.metadata(id)).containsEntry("owner", "x");
    }

    @Test
    void storesEveryKindOfResource(@TempDir Path folder) throws IOException {
        FileId fromFile = template.upload(new FileSystemResource(Files.write(folder.resolve("a b.txt"), DIGITS)));
        FileId copy = template.upload(stored(fromFile));
        FileId fromStream = template.upload(new InputStreamResource(new ByteArrayInputStream(DIGITS)));

        assertThat(stored(copy).getFilename()).isEqualTo("a b.txt");
        assertThat(List.of(fromFile, copy, fromStream))
                .allSatisfy(id -> assertThat(files.download(id)).isEqualTo(DIGITS));
        assertThatThrownBy(() -> template.upload(new FileSystemResource(folder.resolve("missing"))))
                .isInstanceOf(FastDfsException.class)
                .hasMessageContaining("missing");
        assertThatThrownBy(() -> template.upload(stored(copy), Map.of("content-type", "x")))
                .hasMessageContaining("'content-type' is kept");
    }

    @Test
    void aResourceOpensAtItsFirstReadAndFetchesNothingThatWasSkipped() throws IOException {
        FileId id = files.upload(DIGITS, "txt");
        long before = cluster.storage().requests(FastDfsCommand.DOWNLOAD);
        try (InputStream stream = stored(id).getInputStream()) {
            assertThat(stream.skip(7)).isEqualTo(7);
            assertThat(cluster.storage().requests(FastDfsCommand.DOWNLOAD)).isEqualTo(before);
            assertThat(stream.readAllBytes()).asString(UTF_8).isEqualTo("789");
        }
        InputStream past = stored(id).getInputStream();
        assertThat(past.skip(99)).isEqualTo(10);
        assertThat(past.read()).isEqualTo(-1);
        past.close();
        assertThatThrownBy(past::read).hasMessageContaining("closed");
        assertThat(stored(id).lastModified()).isEqualTo(id.created().toEpochMilli());
    }

    @Test
    void thumbnailsHaveTobatosNamesAndGoWithTheirImage() throws IOException {
        MultipartFile photo = part("photo.jpg", image("jpeg", 900, 600));
        List<String> before = cluster.fileIds();

        Thumbnail small = Thumbnail.size(150, 150);
        FileId id = template.upload(photo, small, Thumbnail.scale(0.5));
        FileId thumbnail = small.idOf(id);

        String stem = id.toString().replace(".jpg", "");
        assertThat(cluster.fileIds()).contains(stem + "_150x150.jpg", stem + "_50p_.jpg");
        assertThat(sizeOf(thumbnail)).isEqualTo("150x100");
        assertThat(sizeOf(id.slave("_50p_", "jpg"))).isEqualTo("450x300");
        template.deleteWithSlaves(id);
        assertThat(cluster.fileIds()).isEqualTo(before);
    }

    @Test
    void slavesOfOtherClientsGoWhenTheyAreNamedEvenIfTheirMasterHasGone() {
        FileId id = files.upload(DIGITS, "jpg");
        FileId slave = files.uploadSlave(id, "_150x150", DIGITS, "jpg");
        files.delete(id);

        assertThatThrownBy(() -> template.deleteWithSlaves(id, SMALL.idOf(id), id.slave("_never", "jpg")))
                .isInstanceOf(FastDfsException.NotFound.class);
        assertThat(files.exists(slave)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"jpeg", "png", "gif", "bmp"})
    void aThumbnailHasItsImagesFormatWhateverTheName(String format) throws IOException {
        var once = new InputStreamResource(new ByteArrayInputStream(image(format, 3000, 1500)));
        FileId thumbnail = SMALL.idOf(template.upload(once, SMALL));

        assertThat(sizeOf(thumbnail)).isEqualTo("150x75");
        assertThat(redCorner(thumbnail)).isEqualTo("top left");
        assertThat(stored(thumbnail).getContentType()).hasToString("image/" + format);
    }

    @Test
    void transparencyIsKeptOrTurnsWhite() throws IOException {
        Thumbnail jpeg = Thumbnail.crop(20, 30).withFormat("jpg");
        byte[] clear = encode(new BufferedImage(60, 60, BufferedImage.TYPE_INT_ARGB), "png");
        FileId id = template.upload(part("a.png", clear), SMALL, jpeg);

        assertThat(jpeg.idOf(id).toString()).endsWith("_20x30c.jpg");
        assertThat(sizeOf(jpeg.idOf(id))).isEqualTo("20x30");
        assertThat(decode(jpeg.idOf(id)).getRGB(5, 5)).isEqualTo(Color.WHITE.getRGB());
        assertThat(decode(SMALL.idOf(id)).getRGB(5, 5) >>> 24).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "1, 80x40, top left",
        "2, 80x40, top right",
        "3, 80x40, bottom right",
        "4, 80x40, bottom left",
        "5, 30x60, top left",
        "6, 30x60, top right",
        "7, 30x60, bottom right",
        "8, 30x60, bottom left"
    })
    void aPhotoIsTurnedUprightWhereverItsExifDataLies(int orientation, String size, String corner) throws IOException {
        byte[] jpeg = image("jpeg", 400, 200);
        byte[] exif = HexFormat.of()
                .parseHex("ffe10022457869660000" + "4d4d002a0000000800010112000300000001000" + orientation + "0000"
                        + "00000000");
        Thumbnail box = Thumbnail.size(80, 60);
        Thumbnail cropped = Thumbnail.crop(80, 60);
        final int beforeJfif = 2;
        final int afterJfif = 20;
        for (int at : List.of(beforeJfif, afterJfif)) {
            byte[] photo = ByteBuffer.allocate(jpeg.length + exif.length)
                    .put(jpeg, 0, at)
                    .put(exif)
                    .put(jpeg, at, jpeg.length - at)
                    .array();
            FileId id = template.upload(part("a.jpg", photo), box, cropped);

            assertThat(sizeOf(box.idOf(id))).isEqualTo(size);
            assertThat(redCorner(box.idOf(id))).isEqualTo(corner);
            assertThat(sizeOf(cropped.idOf(id))).isEqualTo("80x60");
            assertThat(redCorner(cropped.idOf(id))).isEqualTo(corner);
        }
    }

    @Test
    void anImageThatCannotBeUsedIsRefusedAndNothingIsStored() throws IOException {
        byte[] wrapper = image("bmp", 10, 10);
        wrapper[30] = 5;
        List<String> before = cluster.fileIds();

        assertRefused(DIGITS, SMALL, "not a JPEG");
        assertRefused(image("tiff", 10, 10), SMALL, "not a JPEG");
        assertRefused(wrapper, SMALL, "not a JPEG");
        assertRefused(Arrays.copyOf(image("png", 100, 100), 60), SMALL, "damaged");
        assertRefused(blank(8001, 8001), SMALL, "64 megapixels");
        assertRefused(blank(20_001, 10), SMALL, "20001 by 10");
        assertRefused(blank(9000, 10), Thumbnail.scale(0.5), "over 4096");
        assertRefused(new byte[(64 << 20) + 1], SMALL, "64 MB");
        assertThat(cluster.fileIds()).isEqualTo(before);
    }

    private static void assertRefused(byte[] content, Thumbnail thumbnail, String reason) {
        assertThatThrownBy(() -> template.upload(part("a.png", content), thumbnail))
                .isInstanceOf(InvalidFileException.class)
                .hasMessageContaining(reason);
    }

    @Test
    void aThumbnailThatCannotBeStoredTakesTheRestWithIt() throws IOException {
        MultipartFile photo = part("a.png", image("png", 20, 20));
        List<String> before = cluster.fileIds();

        assertThatThrownBy(() -> template.upload(photo, SMALL, SMALL.withPrefix("not a prefix")))
                .isInstanceOf(FastDfsException.BadRequest.class);
        cluster.storage().failNext(FastDfsCommand.UPLOAD_SLAVE, 28);
        assertThatThrownBy(() -> template.upload(photo, SMALL)).isInstanceOf(FastDfsException.NoSpace.class);
        assertThatThrownBy(() -> template.upload(photo, SMALL, SMALL)).hasMessageContaining("two thumbnails");
        assertThat(cluster.fileIds()).isEqualTo(before);
    }

    /** Blue, with a red top left quarter. */
    private static byte[] image(String format, int width, int height) throws IOException {
        BufferedImage image = new BufferedImage(width, height, BufferedImage.TYPE_3BYTE_BGR);
        Graphics2D canvas = image.createGraphics();
        canvas.setColor(Color.BLUE);
        canvas.fillRect(0, 0, width, height);
        canvas.setColor(Color.RED);
        canvas.fillRect(0, 0, width / 2, height / 2);
        return encode(image, format);
    }

    /** A valid PNG, whose file is tiny beside its pixels. */
    private static byte[] blank(int width, int height) throws IOException {
        return encode(new BufferedImage(width, height, BufferedImage.TYPE_BYTE_BINARY), "png");
    }

    private static byte[] encode(BufferedImage image, String format) throws IOException {
        var bytes = new ByteArrayOutputStream();
        ImageIO.write(image, format, bytes);
        return bytes.toByteArray();
    }

    private static BufferedImage decode(FileId id) throws IOException {
        return ImageIO.read(new ByteArrayInputStream(files.download(id)));
    }

    private static String sizeOf(FileId id) throws IOException {
        BufferedImage image = decode(id);
        return image.getWidth() + "x" + image.getHeight();
    }

    private static String redCorner(FileId id) throws IOException {
        BufferedImage image = decode(id);
        String found = "";
        for (String corner : List.of("top left", "top right", "bottom left", "bottom right")) {
            int x = corner.endsWith("left") ? 2 : image.getWidth() - 3;
            int y = corner.startsWith("top") ? 2 : image.getHeight() - 3;
            found += new Color(image.getRGB(x, y)).getRed() > 200 ? corner : "";
        }
        return found;
    }
}
