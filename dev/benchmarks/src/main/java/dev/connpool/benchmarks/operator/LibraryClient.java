package dev.connpool.benchmarks.operator;

import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.csource.common.MyException;
import org.csource.common.NameValuePair;
import org.csource.fastdfs.ClientGlobal;
import org.csource.fastdfs.ProtoCommon;
import org.csource.fastdfs.StorageClient1;
import org.jspecify.annotations.Nullable;

/** fastdfs-client-java on its default settings, with its own pool. Its clients are not thread-safe, so each call has one. */
final class LibraryClient implements Client {
    private interface Call<T> {
        @Nullable
        T on(StorageClient1 client) throws IOException, MyException;
    }

    LibraryClient(String trackers) throws IOException, MyException {
        ClientGlobal.initByTrackers(trackers);
    }

    @Override
    public String upload(byte[] content, Map<String, String> metadata) throws IOException, MyException {
        NameValuePair[] pairs = metadata.entrySet().stream()
                .map(entry -> new NameValuePair(entry.getKey(), entry.getValue()))
                .toArray(NameValuePair[]::new);
        return ifFound(client -> client.upload_file1(content, EXTENSION, pairs))
                .orElseThrow(() -> new IOException("status 2"));
    }

    @Override
    public Optional<String> uploadThumbnail(String image, byte[] content) throws IOException, MyException {
        return ifFound(client -> client.upload_file1(image, THUMBNAIL_PREFIX, content, EXTENSION, null));
    }

    @Override
    public Optional<byte[]> download(String id) throws IOException, MyException {
        return ifFound(client -> client.download_file1(id));
    }

    @Override
    public Optional<Map<String, String>> metadata(String id) throws IOException, MyException {
        return ifFound(client -> client.get_metadata1(id))
                .map(pairs -> Stream.of(pairs).collect(toMap(NameValuePair::getName, NameValuePair::getValue)));
    }

    /** Not get_file_info, which answers from the name alone. */
    @Override
    public boolean exists(String id) throws IOException, MyException {
        return ifFound(client -> client.query_file_info1(id)).isPresent();
    }

    @Override
    public boolean delete(String id) throws IOException, MyException {
        return ifFound(client -> client.delete_file1(id) == 0 ? id : null).isPresent();
    }

    /** The library gives null for a storage's refusal, and throws for a tracker's. */
    private static <T> Optional<T> ifFound(Call<T> call) throws IOException, MyException {
        StorageClient1 client = new StorageClient1();
        T result = call.on(client);
        if (result == null && client.getErrorCode() != ProtoCommon.ERR_NO_ENOENT) {
            throw new IOException("status " + client.getErrorCode());
        }
        return Optional.ofNullable(result);
    }
}
