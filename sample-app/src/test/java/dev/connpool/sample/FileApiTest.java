package dev.connpool.sample;

import static dev.connpool.sample.RunningSample.header;
import static dev.connpool.sample.RunningSample.json;
import static dev.connpool.sample.RunningSample.problem;
import static dev.connpool.sample.RunningSample.randomBytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.FILE;
import static org.awaitility.Awaitility.await;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.test.EmbeddedFastDfs;
import java.awt.Color;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.web.server.autoconfigure.ServerProperties;
import org.springframework.http.ContentDisposition;

class FileApiTest {
    private static final byte[] DIGITS = "0123456789".getBytes(UTF_8);

    @TempDir
    static Path spool;

    private static RunningSample sample;

    @BeforeAll
    static void start(@TempDir Path data) {
        sample = new RunningSample(
                data,
                "spring.servlet.multipart.location=" + spool,
                "spring.servlet.multipart.max-file-size=3MB",
                "sample.load-duration=400ms",
                "sample.hosts=files.example.com");
    }

    @AfterAll
    static void stop() {
        sample.close();
    }

    @Test
    void aLoadRunEndsByItselfAndRemovesItsFile() {
        EmbeddedFastDfs server = sample.bean(EmbeddedFastDfs.class);
        List<String> before = server.fileIds();

        assertThat(sample.send(sample.request("POST", "/load")).statusCode()).isEqualTo(202);
        await().atMost(Duration.ofSeconds(30))
                .until(() -> !sample.bean(LoadRun.class).progress().running());
        assertThat(server.fileIds()).isEqualTo(before);
    }

    private static List<String> storedIds() {
        return sample.bean(EmbeddedFastDfs.class).fileIds();
    }

    private static String downloadedName(HttpResponse<byte[]> response) {
        return ContentDisposition.parse(header(response, "Content-Disposition")).getFilename();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 64 * 1024, 64 * 1024 + 1, 3 << 20})
    void storesReadsAndDeletes(int size) {
        HttpResponse<byte[]> created = sample.send(sample.uploadRequest("a.bin", randomBytes(size)));
        String path = "/files/" + json(created).get("id").asString();

        assertThat(created.statusCode()).isEqualTo(201);
        assertThat(header(created, "Location")).isEqualTo(path);
        assertThat(sample.get(path).body()).isEqualTo(randomBytes(size));
        assertThat(header(sample.send(sample.request("HEAD", path)), "Content-Length"))
                .isEqualTo("" + size);
        assertThat(sample.send(sample.request("DELETE", path)).statusCode()).isEqualTo(204);
        problem(sample.get(path), 404);
        problem(sample.send(sample.request("DELETE", path)), 404);
    }

    /** The form is read in blocks of 64 KB, whose ends these sizes put at each byte of the closing boundary. */
    @Test
    void contentThatLooksLikeTheFormsBoundaryIsKept() {
        byte[] decoys = "\r\n--edg\r\r\n\n\r\n--\r".repeat(10_000).getBytes(UTF_8);
        int opening = sample.uploadRequest("a", new byte[0])
                        .build()
                        .bodyPublisher()
                        .map(body -> (int) body.contentLength())
                        .orElseThrow()
                - "\r\n--edge--\r\n".length();
        for (int blocks = 1; blocks <= 2; blocks++) {
            for (int shift = -16; shift <= 16; shift++) {
                byte[] content = Arrays.copyOf(decoys, blocks * 65_536 - opening + shift);
                assertThat(sample.get("/files/" + sample.upload("a", content)).body())
                        .isEqualTo(content);
            }
        }
    }

    @Test
    void noUploadLeavesItsCopyInTheTemporaryFolder() {
        String part =
                "--edge\r\nContent-Disposition: form-data; name=\"file\"%s\r\n\r\n" + "x".repeat(200_000) + "\r\n";
        String file = part.formatted("; filename=\"a\"");

        sample.upload("a", new byte[200_000]);
        problem(sample.send(sample.uploadRequest("a", new byte[(3 << 20) + 1])), 413);
        problem(post(file), 400);
        problem(post(file + file), 400);
        problem(post(file.repeat(5) + "--edge--\r\n"), 400);
        problem(post(part.formatted("") + "--edge--\r\n"), 400);

        await().untilAsserted(() ->
                assertThat(spool.toFile().listFiles()).singleElement(FILE).isEmptyDirectory());
    }

    static Stream<String> names() {
        return Stream.of(
                "季度 报告 \"final\".pdf",
                "it's 100% a+b; c=d.tar.gz",
                "app.properties",
                "照片.图片",
                "<img src=x onerror=alert(1)>.html",
                ".hidden",
                "😀".repeat(255));
    }

    @ParameterizedTest
    @MethodSource("names")
    void aDownloadKeepsItsName(String name) throws IOException {
        String id = sample.upload(name, DIGITS);
        assertThat(downloadedName(sample.get("/files/" + id))).isEqualTo(name);

        // Now the name comes from FastDFS, as it would for another instance.
        sample.bean(Catalog.class).remove(FileId.parse(id));
        assertThat(downloadedName(sample.get("/files/" + id))).isEqualTo(name);
    }

    @Test
    void aNameLosesItsFoldersAndHasALimit() {
        assertThat(downloadedName(sample.get("/files/" + sample.upload("../../etc/a.txt", DIGITS))))
                .isEqualTo("a.txt");
        assertThat(downloadedName(sample.get("/files/" + sample.upload("C:\\My Files\\new.txt", DIGITS))))
                .isEqualTo("new.txt");
        problem(sample.send(sample.uploadRequest("x".repeat(5000), DIGITS)), 400);
        assertThat(problem(sample.send(sample.uploadRequest("x".repeat(256), DIGITS)), 400))
                .contains("255 characters");
    }

    @Test
    void aNameThatAnotherClientStoredCannotBecomeAHeader() {
        FastDfsClient client = sample.bean(FastDfsClient.class);
        FileId id = client.upload(DIGITS, "txt");
        client.setMetadata(id, Map.of("name.0", "a\r\nSet-Cookie: b"));
        HttpResponse<byte[]> response = sample.get("/files/" + id);

        assertThat(header(response, "Set-Cookie")).isNull();
        assertThat(downloadedName(response)).isEqualTo("a__Set-Cookie: b");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/?page=abc", "/?page=", "/?page=-1", "/?page=99999999999", "/parts/files?page=1.5"})
    void aMistypedPageNumberShowsTheList(String path) {
        sample.upload("newest", DIGITS);

        assertThat(header(sample.get(path), "Content-Type")).startsWith("text/html");
        assertThat(sample.text(path)).contains("newest");
    }

    @Test
    void contentIsNeverServedAsAPage() {
        HttpResponse<byte[]> response =
                sample.get("/files/" + sample.upload("a.html", "<script>1</script>".getBytes(UTF_8)));

        assertThat(header(response, "Content-Type")).isEqualTo("application/octet-stream");
        assertThat(header(response, "Content-Disposition")).startsWith("attachment;");
        assertThat(header(response, "X-Content-Type-Options")).isEqualTo("nosniff");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    bytes=2-4     | 206 | 234        | bytes 2-4/10
                    bytes=7-      | 206 | 789        | bytes 7-9/10
                    bytes=-2      | 206 | 89         | bytes 8-9/10
                    bytes=8-99    | 206 | 89         | bytes 8-9/10
                    bytes=-99     | 206 | 0123456789 | bytes 0-9/10
                    lines=1       | 200 | 0123456789 |
                    """)
    void servesRanges(String range, int status, String body, String contentRange) {
        String path = "/files/" + sample.upload("a", DIGITS);
        HttpResponse<byte[]> response = sample.send(sample.request("GET", path).header("Range", range));

        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(response.body()).asString(UTF_8).isEqualTo(body);
        assertThat(header(response, "Content-Range")).isEqualTo(contentRange);
    }

    @Test
    void aRangePastTheEndIs416AndOneForAnotherVersionIsIgnored() {
        String path = "/files/" + sample.upload("a", DIGITS);
        var past = sample.send(sample.request("GET", path).header("Range", "bytes=10-"));
        var resume = sample.request("GET", path).header("Range", "bytes=9-");

        assertThat(past.statusCode()).isEqualTo(416);
        assertThat(header(past, "Content-Range")).isEqualTo("bytes */10");
        assertThat(sample.send(resume.setHeader("If-Range", header(sample.get(path), "ETag")))
                        .body())
                .hasSize(1);
        assertThat(sample.send(resume.setHeader("If-Range", "\"other\"")).body())
                .hasSize(10);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "nonsense", "group1/M00/00/00/short", "%3Cscript%3E"})
    void aMalformedIdIs400(String id) {
        assertThat(problem(sample.get("/files/" + id), 400)).contains("is not a FastDFS file id");
    }

    @Test
    void aFileOfAnUnknownGroupIs503() {
        problem(sample.get("/files/" + sample.upload("a", DIGITS).replace("group1", "group9")), 503);
    }

    @Test
    void aRefusedUploadSaysWhyAndStoresNothing() {
        List<String> before = storedIds();
        String part = "--edge\r\nContent-Disposition: form-data; name=\"%s\"; filename=\"a\"\r\n\r\nx\r\n";

        assertThat(problem(sample.send(sample.uploadRequest("a", new byte[9 << 20])), 413))
                .contains("3 MB");
        assertThat(problem(post(part.formatted("other") + "--edge--\r\n"), 400)).contains("'file'");
        assertThat(problem(post(part.formatted("file").repeat(2) + "--edge--\r\n"), 400))
                .contains("one file");
        problem(post(part.formatted("file")), 400);
        problem(sample.send(sample.request("POST", "/files")), 415);
        assertThat(storedIds()).isEqualTo(before);
    }

    private static HttpResponse<byte[]> post(String body) {
        return sample.send(sample.uploadRequest("a", DIGITS).POST(BodyPublishers.ofString(body)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"png", "jpeg", "gif"})
    void anImageGetsAThumbnailAsASlaveFileUntilItIsDeleted(String format) throws IOException {
        String id = sample.upload("a." + format, Images.of(format, 900, 600));
        String slave = FileId.parse(id).slave("_thumb", "png").toString();

        assertThat(thumbnail(id).getWidth()).isEqualTo(128);
        assertThat(new Color(thumbnail(id).getRGB(64, 10)).getRed()).isGreaterThan(200);
        assertThat(storedIds()).contains(id, slave);
        sample.send(sample.request("DELETE", "/files/" + id));
        assertThat(storedIds()).doesNotContain(id, slave);
    }

    @Test
    void aPhotosThumbnailIsTurnedUpright() throws IOException {
        String id = sample.upload("a.JPG", Images.sidewaysPhoto());

        assertThat(new Color(thumbnail(id).getRGB(10, 10)).getBlue()).isGreaterThan(200);
        assertThat(new Color(thumbnail(id).getRGB(118, 118)).getRed()).isGreaterThan(200);
    }

    private static BufferedImage thumbnail(String id) throws IOException {
        return ImageIO.read(
                new ByteArrayInputStream(sample.get("/thumbnails/" + id).body()));
    }

    @Test
    void anImageThatIsTooLargeOrDamagedIsStoredWithoutAThumbnail() throws IOException {
        for (byte[] image : List.of(Images.blank(8001, 8001), Images.blank(20_001, 100), Images.boastful(), DIGITS)) {
            String id = sample.upload("a.png", image);

            assertThat(sample.get("/files/" + id).body()).isEqualTo(image);
            problem(sample.get("/thumbnails/" + id), 404);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "Sec-Fetch-Site, cross-site",
        "Sec-Fetch-Site, same-site",
        "Origin, https://other.example",
        "Origin, http://127.0.0.1:1",
        "Origin, null"
    })
    void anotherSiteCannotUploadDeleteOrStartLoad(String header, String value) {
        String path = "/files/" + sample.upload("a", DIGITS);
        List<String> before = storedIds();

        problem(sample.send(sample.uploadRequest("a", DIGITS).header(header, value)), 403);
        problem(sample.send(sample.request("DELETE", path).header(header, value)), 403);
        problem(sample.send(sample.request("POST", "/load").header(header, value)), 403);
        assertThat(storedIds()).isEqualTo(before);
    }

    @ParameterizedTest
    @CsvSource({"other.example, 403", "files.example.com, 204", "localhost:8080, 204", "[::1]:8080, 204"})
    void aPageMakesChangesOnlyUnderOurOwnHostNames(String host, int status) throws IOException {
        String request = "DELETE /files/%s HTTP/1.1\r\nHost: %s\r\nOrigin: http://%s\r\nConnection: close\r\n\r\n"
                .formatted(sample.upload("a", DIGITS), host, host);
        try (Socket socket = new Socket(
                InetAddress.getLoopbackAddress(), URI.create(sample.url).getPort())) {
            socket.getOutputStream().write(request.getBytes(UTF_8));

            assertThat(socket.getInputStream().readAllBytes()).asString(UTF_8).startsWith("HTTP/1.1 " + status);
        }
    }

    @Test
    void listensOnLoopbackAndShowsItsPoolsToActuator() {
        assertThat(sample.bean(ServerProperties.class).getAddress().isLoopbackAddress())
                .isTrue();
        assertThat(json(sample.get("/actuator/health"))
                        .at("/components/pool/status")
                        .asString())
                .isEqualTo("UP");
        for (String gauge : List.of("idle", "busy", "waiters", "max")) {
            assertThat(sample.get("/actuator/metrics/pool." + gauge).statusCode())
                    .isEqualTo(200);
        }
    }
}
