package dev.connpool.sample;

import static dev.connpool.sample.RunningSample.json;
import static dev.connpool.sample.RunningSample.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.connpool.fastdfs.FileId;
import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.EmbeddedStorage;
import dev.connpool.test.FastDfsCommand;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.util.FileSystemUtils;

class RestartTest {
    @TempDir
    Path data;

    @Test
    void anUploadInFlightAtShutdownCompletesAndIsListedAfterTheRestart() throws Exception {
        String id;
        try (RunningSample sample = new RunningSample(data)) {
            sample.send(sample.request("DELETE", "/files/" + sample.upload("deleted.txt", randomBytes(1))));
            EmbeddedStorage storage = sample.bean(EmbeddedFastDfs.class).storage();
            storage.freeze();
            var upload = sample.http.sendAsync(
                    sample.uploadRequest("在途.txt", randomBytes(100)).build(), BodyHandlers.ofByteArray());
            await().until(() -> storage.requests(FastDfsCommand.UPLOAD) == 2);

            CompletableFuture<Void> shutdown = CompletableFuture.runAsync(sample::close);
            await().until(() -> refusesRequests(sample));
            storage.thaw();
            id = json(upload.get()).get("id").asString();
            shutdown.get();
        }
        try (RunningSample sample = new RunningSample(data)) {
            assertThat(sample.text("/")).contains("在途.txt").doesNotContain("deleted.txt");
            assertThat(sample.get("/files/" + id).body()).isEqualTo(randomBytes(100));
        }
    }

    @Test
    void aKeyOutlastsARestartAndWhatAKilledProcessWasReceivingDoesNot() throws Exception {
        Path incoming = data.resolve("incoming");
        Path leftover;
        String id;
        try (RunningSample sample = new RunningSample(data)) {
            id = json(sample.send(sample.uploadRequest("a", randomBytes(9)).header("Idempotency-Key", "k")))
                    .get("id")
                    .asString();
            try (Socket sender = sample.beginUpload("half", "unfinished")) {
                leftover = await().until(() -> incoming.toFile().listFiles(), files -> files.length == 1)[0]
                        .toPath();
            }
            await().untilAsserted(() -> assertThat(incoming).isEmptyDirectory());
        }
        Files.write(leftover, randomBytes(9));
        try (RunningSample sample = new RunningSample(data)) {
            assertThat(incoming).isEmptyDirectory();
            assertThat(json(sample.get("/uploads/k")).get("id").asString()).isEqualTo(id);
        }
    }

    private static boolean refusesRequests(RunningSample sample) {
        try {
            return sample.get("/icon.svg").statusCode() != 200;
        } catch (UncheckedIOException e) {
            return true;
        }
    }

    @Test
    void aWriteThatAFullDiskCutShortDoesNotSpoilTheNext() throws IOException {
        var properties = new SampleProperties(data.toFile(), List.of(), Duration.ZERO);
        StoredFile added = new StoredFile("b", "new", 3, false);
        try (Catalog catalog = new Catalog(properties, Optional.empty())) {
            Files.writeString(data.resolve("catalog.jsonl"), "{\"added\":{\"id", StandardOpenOption.APPEND);
            catalog.add(added, null);
        }
        try (Catalog catalog = new Catalog(properties, Optional.empty())) {
            assertThat(catalog.newestFirst()).containsExactly(added);
        }
    }

    @Test
    void theListsFileDoesNotGrowWithDeletedFiles() throws IOException {
        var properties = new SampleProperties(data.toFile(), List.of(), Duration.ZERO);
        Path file = data.resolve("catalog.jsonl");
        StoredFile first = new StoredFile("a", "first", 3, false);
        StoredFile last = new StoredFile("b", "last", 3, true);
        FileId passing = FileId.parse("group1/M00/00/00/fwAAAWVd7l2AcQd1AAAABTYQpoY123.jpg");
        Files.writeString(file, "a line to be repaired");
        try (Catalog catalog = new Catalog(properties, Optional.empty())) {
            catalog.add(first, "key-of-first");
            for (int i = 0; i < 1000; i++) {
                catalog.add(new StoredFile(passing.toString(), "passing", 1, false), "passing");
                catalog.remove(passing);
            }
            catalog.add(last, null);
            assertThat(Files.readAllLines(file)).hasSizeLessThan(210);
        }
        try (Catalog catalog = new Catalog(properties, Optional.empty())) {
            assertThat(catalog.newestFirst()).containsExactly(last, first);
            assertThat(catalog.findByKey("key-of-first")).contains(first);
            assertThat(catalog.findByKey("passing")).isEmpty();
            assertThat(file).content().contains("a line to be repaired").doesNotContain("passing");
        }
    }

    /** The folder was written by release 0.1.0: two files were kept, and a third was deleted. */
    @Test
    void aDataFolderOfRelease010OpensWhole() throws IOException {
        FileSystemUtils.copyRecursively(Path.of("src/test/resources/data-0.1.0"), data);
        String longName = "季度报告".repeat(20) + ".txt";
        try (RunningSample sample = new RunningSample(data)) {
            List<StoredFile> files = sample.bean(Catalog.class).newestFirst();
            assertThat(files).extracting(StoredFile::name).containsExactly("photo.png", longName);
            String photo = files.get(0).id();
            String report = files.get(1).id();

            assertThat(sample.text("/files/" + report)).isEqualTo("written by 0.1.0");
            assertThat(sample.bean(FileStore.class)
                            .content(FileId.parse(report))
                            .getFilename())
                    .isEqualTo(longName);
            assertThat(sample.get("/thumbnails/" + photo).statusCode()).isEqualTo(200);
            sample.send(sample.request("DELETE", "/files/" + photo));
            assertThat(sample.bean(EmbeddedFastDfs.class).fileIds()).containsExactly(report);
        }
    }

    /** Pins the format: users' lists must open in every later release. The last line was cut by a crash. */
    @Test
    void readsAndExtendsACatalogOfRelease010() throws IOException {
        Files.writeString(data.resolve("catalog.jsonl"), """
                {"added":{"id":"a","name":"gone","size":1,"thumbnail":false}}
                {"added":{"id":"b","name":"照片 \\"1\\".jpg","size":2,"thumbnail":true}}
                {"removed":"a"}
                {"added":{"id":"c","na""");
        var properties = new SampleProperties(data.toFile(), List.of(), Duration.ZERO);
        StoredFile added = new StoredFile("d", "new", 3, false);

        try (Catalog catalog = new Catalog(properties, Optional.empty())) {
            catalog.add(added, null);
        }
        try (Catalog catalog = new Catalog(properties, Optional.empty())) {
            assertThat(catalog.newestFirst()).containsExactly(added, new StoredFile("b", "照片 \"1\".jpg", 2, true));
        }
    }
}
