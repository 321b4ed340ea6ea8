package dev.connpool.sample;

import static dev.connpool.sample.RunningSample.END_OF_FORM;
import static dev.connpool.sample.RunningSample.json;
import static dev.connpool.sample.RunningSample.problem;
import static dev.connpool.sample.RunningSample.randomBytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.EmbeddedStorage;
import dev.connpool.test.FastDfsCommand;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UploadKeyTest {
    private static final byte[] CONTENT = randomBytes(200_000);

    private static RunningSample sample;
    private static EmbeddedStorage storage;

    @BeforeAll
    static void start(@TempDir Path data) {
        sample = new RunningSample(data, RunningSample.NO_VALIDATION);
        storage = sample.bean(EmbeddedFastDfs.class).storage();
    }

    @AfterAll
    static void stop() {
        sample.close();
    }

    private static HttpRequest.Builder upload(String name, byte[] content, String key) {
        return sample.uploadRequest(name, content).header("Idempotency-Key", key);
    }

    private static HttpRequest.Builder unlessStored(String name, byte[] content, String key) {
        return upload(name, content, key).uri(URI.create(sample.url + "/files?unlessStored=true"));
    }

    private static String id(HttpResponse<byte[]> response, int status) {
        assertThat(response.statusCode()).isEqualTo(status);
        return json(response).get("id").asString();
    }

    private static byte[] withAnotherLastByte() {
        byte[] other = CONTENT.clone();
        other[other.length - 1]++;
        return other;
    }

    @Test
    void aKeyStandsForOneFileUntilThatIsDeleted() {
        assertThat(sample.get("/uploads/one").statusCode()).isEqualTo(204);
        String id = id(sample.send(upload("a", CONTENT, "one")), 201);

        assertThat(id(sample.send(upload("a", CONTENT, "\"one\"")), 200)).isEqualTo(id);
        assertThat(id(sample.get("/uploads/one"), 200)).isEqualTo(id);
        problem(sample.send(upload("b", CONTENT, "one")), 422);
        problem(sample.send(upload("a", withAnotherLastByte(), "one")), 422);

        sample.bean(FastDfsClient.class).delete(FileId.parse(id));
        assertThat(id(sample.send(upload("a", CONTENT, "one")), 201)).isNotEqualTo(id);
        assertThat(sample.names()).containsOnlyOnce("a");
    }

    @Test
    void requestsThatArriveWhileAFileIsBeingStoredGetItsOutcome() {
        List<CompletableFuture<HttpResponse<byte[]>>> others;
        CompletableFuture<HttpResponse<byte[]>> first;
        sample.freezeTheNextUpload();
        long before = storage.requests(FastDfsCommand.UPLOAD);
        try {
            first = sample.http.sendAsync(unlessStored("slow", CONTENT, "slow").build(), BodyHandlers.ofByteArray());
            await().until(() -> storage.requests(FastDfsCommand.UPLOAD) > before);
            others = Stream.of(
                            upload("slow", CONTENT, "slow"),
                            unlessStored("slow", CONTENT, "chosen-again"),
                            sample.request("GET", "/uploads/slow"),
                            sample.request("POST", "/uploads/slow/cancel"))
                    .map(request -> sample.http.sendAsync(request.build(), BodyHandlers.ofByteArray()))
                    .toList();
            await().until(() -> threadsWaitingForAnUpload() == 4);
        } finally {
            storage.thaw();
        }

        String id = id(first.join(), 201);
        assertThat(others).allSatisfy(other -> assertThat(id(other.join(), 200)).isEqualTo(id));
        assertThat(storage.requests(FastDfsCommand.UPLOAD)).isEqualTo(before + 1);
    }

    private static long threadsWaitingForAnUpload() {
        return Thread.getAllStackTraces().values().stream()
                .filter(stack ->
                        Stream.of(stack).anyMatch(frame -> frame.getMethodName().equals("awaitFree")))
                .count();
    }

    @Test
    void aRequestThatItsCancelOvertookStoresNothing() throws IOException {
        try (Socket sender = sample.beginUpload("late", "late")) {
            assertThat(sample.send(sample.request("POST", "/uploads/late/cancel"))
                            .statusCode())
                    .isEqualTo(204);
            sender.getOutputStream().write(END_OF_FORM.getBytes(UTF_8));

            assertThat(sender.getInputStream().readNBytes(12)).asString(UTF_8).isEqualTo("HTTP/1.1 410");
        }
        assertThat(sample.names()).doesNotContain("late");
    }

    @Test
    void onlyASoundFileWithTheSameNameAndBytesCountsAsStored() throws IOException {
        String id = sample.upload("same", CONTENT);

        assertThat(id(sample.send(unlessStored("same", CONTENT, "k1")), 200)).isEqualTo(id);
        id(sample.send(unlessStored("same", withAnotherLastByte(), "k2")), 201);
        id(sample.send(unlessStored("renamed", CONTENT, "k3")), 201);
        Files.write(storage.fileOf(id), new byte[CONTENT.length]);
        id(sample.send(unlessStored("same", CONTENT, "k4")), 201);
        id(sample.send(upload("same", CONTENT, "k5")), 201);
    }

    @Test
    void aMalformedKeyIsRefusedWithTheRule() {
        for (String key : List.of("a b", "a/b", "k".repeat(129))) {
            assertThat(problem(sample.send(upload("refused", CONTENT, key)), 400))
                    .contains("1 to 128");
        }
        assertThat(sample.names()).doesNotContain("refused");
    }
}
