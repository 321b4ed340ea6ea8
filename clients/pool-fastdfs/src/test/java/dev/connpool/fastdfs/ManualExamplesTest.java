package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.random;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.PoolSettings;
import dev.connpool.fastdfs.Replica.State;
import dev.connpool.test.FastDfsCommand;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The examples of docs/fastdfs.md and docs/migrating.md. */
@SuppressWarnings("UnusedVariable") // The manual prints results that its reader would go on to use.
class ManualExamplesTest extends WithEmbedded {
    @Test
    void storesAndFetches(@TempDir Path folder) throws IOException {
        String trackers = start(1).trackerAddresses();
        byte[] bytes = random(5000);
        Path report = Files.write(folder.resolve("report.pdf"), bytes);
        Path copy = folder.resolve("copy.pdf");
        List<Long> progress = new ArrayList<>();

        try (FastDfsClient files = FastDfsClient.builder().trackers(trackers).build()) {
            FileId id = files.upload(bytes, "jpg");
            String stored = id.toString();
            byte[] all = files.download(FileId.parse(stored));
            files.delete(id);
        }
        assertThat(server.storage().requests(FastDfsCommand.DOWNLOAD)).isOne();
        assertThat(server.fileIds()).isEmpty();

        try (FastDfsClient files = FastDfsClient.builder().trackers(trackers).build()) {
            Content content = Content.of(report).withProgress((sent, total) -> progress.add(sent));
            UploadOptions options = UploadOptions.defaults().withGroup("group1").withMetadata(Map.of("owner", "x"));
            FileId pdf = files.upload(content, options);
            files.download(pdf, copy, DownloadOptions.defaults().withRange(0, 1024));

            assertThat(files.download(FileId.parse(pdf.toString()))).isEqualTo(bytes);
            assertThat(progress).endsWith(5000L);
            assertThat(copy).hasBinaryContent(Arrays.copyOf(bytes, 1024));
        }
    }

    @Test
    void storesDamagedFilesAgain(@TempDir Path folder) throws IOException {
        start(3);
        FastDfsClient files = client();
        FileId sound = files.upload(random(10), "bin");
        FileId cut = files.upload(random(5000), "jpg");
        files.setMetadata(cut, Map.of("owner", "x"));
        server.storages().stream()
                .filter(storage -> storage != server.sourceOf(cut.toString()))
                .forEach(storage -> storage.fileOf(cut.toString()).toFile().delete());
        Files.write(server.storage().fileOf(cut.toString()), random(100));
        List<FileId> ids = List.of(sound, cut);
        Map<FileId, FileId> replacements = new HashMap<>();
        Path temporary = folder.resolve("copy");

        for (FileId id : ids) {
            Set<State> states =
                    files.checkReplicas(id).stream().map(Replica::state).collect(toSet());
            boolean harmed = states.contains(State.DAMAGED) || states.contains(State.MISSING);
            if (harmed && states.contains(State.WHOLE) && id.kind() == FileId.Kind.ORDINARY) {
                files.download(id, temporary);
                UploadOptions same = UploadOptions.defaults()
                        .withGroup(id.group())
                        .withExtension(id.extension())
                        .withMetadata(files.metadata(id));
                replacements.put(id, files.upload(Content.of(temporary), same));
            }
        }

        assertThat(replacements).containsOnlyKeys(cut);
        FileId stored = replacements.get(cut);
        assertThat(files.checkReplicas(stored)).map(Replica::state).containsOnly(State.WHOLE);
        assertThat(files.download(stored)).isEqualTo(random(5000));
        assertThat(files.metadata(stored)).isEqualTo(Map.of("owner", "x"));
    }

    @Test
    void runsTheLibrarysCode() throws Exception {
        start(1);
        FastDfsClient files = client();
        byte[] bytes = random(10);

        String id = files.execute(storage -> storage.upload_file1(bytes, "jpg", null));

        assertThat(files.download(FileId.parse(id))).isEqualTo(bytes);
    }

    @Test
    void replacesCommonsPool() throws IOException {
        String host = "127.0.0.1";
        int port = start(1).tracker().port();

        ConnectionFactory<Socket> factory = () -> new Socket(host, port);
        PoolSettings settings = PoolSettings.builder().maxActive(8).build();
        try (ConnectionPool<Socket> pool = ConnectionPool.create("orders", factory, settings)) {
            int remotePort = pool.execute(socket -> socket.getPort());
        }

        await().until(() ->
                server.tracker().acceptedConnections() > 0 && server.tracker().openConnections() == 0);
    }
}
