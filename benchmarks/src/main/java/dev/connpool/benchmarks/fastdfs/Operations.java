package dev.connpool.benchmarks.fastdfs;

import dev.connpool.fastdfs.Content;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.UploadOptions;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.csource.common.MyException;
import org.csource.common.NameValuePair;
import org.csource.fastdfs.ProtoCommon;
import org.csource.fastdfs.StorageClient1;
import org.csource.fastdfs.TrackerClient;
import org.csource.fastdfs.UploadStream;

/** Every other operation, as this client's own call, through {@code execute}, and in the library. */
final class Operations {
    private static final Map<String, String> METADATA = Map.of("name", "report.pdf", "owner", "accounts");
    private static final NameValuePair[] PAIRS = {
        new NameValuePair("name", "report.pdf"), new NameValuePair("owner", "accounts")
    };

    private final FastDfsClient files;
    private final LibraryPeer library;
    private final Race race;
    private final AtomicLong unique = new AtomicLong();

    Operations(ConnPoolPeer ours, LibraryPeer library, Race race) {
        this.files = ours.files;
        this.library = library;
        this.race = race;
    }

    private interface LibraryJob {
        void run(StorageClient1 storage) throws Exception;
    }

    void run(Path folder) throws Exception {
        Race.heading("Calls a second", List.of("ConnPool", "through execute", "library"));
        reads(folder);
        for (int size : new int[] {700, 300_000}) {
            writes(Transfers.content(size, 0), ", " + size + " B");
        }
        monitoring();
    }

    private void reads(Path folder) throws Exception {
        FileId id = files.upload(Transfers.content(50_000, 0), "bin");
        String text = id.toString();
        files.setMetadata(id, METADATA);
        FileId deleted = files.upload(new byte[1], "bin");
        // Through the library, since this client would remember its own delete and ask no server.
        delete(library.client(), deleted.toString());
        Path target = folder.resolve("target");

        time(
                "download, range of 1,000 B",
                () -> files.download(id, 777, 1000),
                s -> present(s.download_file1(text, 777, 1000)));
        time(
                "download to a path, 50,000 B",
                () -> files.download(id, target),
                s -> LibraryPeer.check(s.download_file1(text, target.toString())));
        time(
                "open and read, 50,000 B",
                () -> {
                    try (InputStream in = files.open(id)) {
                        in.transferTo(OutputStream.nullOutputStream());
                    }
                },
                s -> LibraryPeer.check(s.download_file1(text, (size, data, count) -> 0)));
        time("info", () -> files.info(id), s -> present(s.query_file_info1(text)));
        time("exists, of a missing file", () -> files.exists(deleted), s -> s.query_file_info1(deleted.toString()));
        time("metadata", () -> files.metadata(id), s -> present(s.get_metadata1(text)));
        time(
                "setMetadata",
                () -> files.setMetadata(id, METADATA),
                s -> LibraryPeer.check(s.set_metadata1(text, PAIRS, (byte) 'O')));
        time(
                "mergeMetadata",
                () -> files.mergeMetadata(id, METADATA),
                s -> LibraryPeer.check(s.set_metadata1(text, PAIRS, (byte) 'M')));
        time("parse and url", () -> files.url(FileId.parse(text)), s -> {
            int now = (int) (System.currentTimeMillis() / 1000);
            present(URI.create("http://files.example.com/" + text + "?token="
                    + ProtoCommon.getToken(Peer.path(text), now, "secret") + "&ts=" + now));
        });
    }

    private void writes(byte[] bytes, String size) throws Exception {
        FileId master = files.upload(bytes, "bin");
        FileId appender = files.uploadAppender(bytes, "bin");
        String text = appender.toString();
        UploadOptions options = UploadOptions.defaults().withExtension("bin").withMetadata(METADATA);

        time(
                "upload with metadata, delete" + size,
                () -> files.delete(files.upload(Content.of(bytes), options)),
                s -> delete(s, s.upload_file1(bytes, "bin", PAIRS)));
        time(
                "upload a stream, delete" + size,
                () -> files.delete(files.upload(new ByteArrayInputStream(bytes), bytes.length, "bin")),
                s -> delete(
                        s,
                        s.upload_file1(
                                null,
                                bytes.length,
                                new UploadStream(new ByteArrayInputStream(bytes), bytes.length),
                                "bin",
                                null)));
        time(
                "uploadSlave, delete" + size,
                () -> files.delete(files.uploadSlave(master, prefix(), bytes, "bin")),
                s -> delete(s, s.upload_file1(master.toString(), prefix(), bytes, "bin", null)));
        time(
                "modify" + size,
                () -> files.modify(appender, 0, Content.of(bytes)),
                s -> LibraryPeer.check(s.modify_file1(text, 0, bytes)));
        time(
                "append, truncate" + size,
                () -> {
                    files.append(appender, bytes);
                    files.truncate(appender, 1);
                },
                s -> {
                    LibraryPeer.check(s.append_file1(text, bytes));
                    LibraryPeer.check(s.truncate_file1(text, 1));
                });
        time(
                "uploadAppender, regenerate, delete" + size,
                () -> files.delete(files.regenerate(files.uploadAppender(bytes, "bin"))),
                s -> delete(s, s.regenerate_appender_filename1(s.upload_appender_file1(bytes, "bin", null))));
    }

    /** The library cannot read these replies of a current server, so its cheapest tracker query stands in. */
    private void monitoring() throws Exception {
        Race.heading("Calls a second", List.of("ConnPool", "library's getStoreStorage"));
        Race.Job query = () -> present(new TrackerClient().getStoreStorage(null));
        Race.row("groups", race.run(List.of(files::groups, query), () -> {}), 1);
        Race.row("storages", race.run(List.of(() -> files.storages("group1"), query), () -> {}), 1);
    }

    private void time(String operation, Race.Job own, LibraryJob legacy) throws Exception {
        Race.Job lent = () -> files.execute(storage -> {
            legacy.run(storage);
            return true;
        });
        Race.row(operation, race.run(List.of(own, lent, () -> legacy.run(library.client())), () -> {}), 1);
    }

    private String prefix() {
        return "_" + unique.incrementAndGet();
    }

    private static void delete(StorageClient1 storage, String id) throws IOException, MyException {
        LibraryPeer.check(storage.delete_file1(id));
    }

    private static void present(Object result) {
        Objects.requireNonNull(result, "the call failed");
    }
}
