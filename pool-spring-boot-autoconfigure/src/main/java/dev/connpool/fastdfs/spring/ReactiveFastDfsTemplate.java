package dev.connpool.fastdfs.spring;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.springframework.core.io.InputStreamSource;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.codec.multipart.FilePart;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * The uploads of {@link FastDfsTemplate} for WebFlux, which never block the calling thread. It is thread-safe, and the
 * starter provides one in a WebFlux application.
 */
public final class ReactiveFastDfsTemplate {
    private static final int BUFFERS_READ_AHEAD = 64;

    /** WebFlux reads a large part from disk on Reactor's shared threads, so uploads that wait for one must not fill those. */
    private static final Executor UPLOADERS = uploaders();

    private final FastDfsTemplate template;

    /** Works on this client, and never closes it. */
    public ReactiveFastDfsTemplate(FastDfsClient files) {
        this.template = new FastDfsTemplate(files);
    }

    /**
     * Stores a form's file with its name, its content type and its thumbnails, once the result is subscribed to.
     * Cancelling does not stop an upload that has begun.
     *
     * @see FastDfsTemplate#upload(InputStreamSource, Thumbnail...)
     */
    public Mono<FileId> upload(FilePart file, Thumbnail... thumbnails) {
        return upload(file, Map.of(), thumbnails);
    }

    /** As {@link #upload(FilePart, Thumbnail...)}, with metadata of your own. */
    public Mono<FileId> upload(FilePart file, Map<String, String> metadata, Thumbnail... thumbnails) {
        return Mono.fromFuture(() ->
                CompletableFuture.supplyAsync(() -> template.upload(sourceOf(file), metadata, thumbnails), UPLOADERS));
    }

    private static UploadSource sourceOf(FilePart file) {
        return UploadSource.ofFormPart(
                () -> DataBufferUtils.subscriberInputStream(file.content(), BUFFERS_READ_AHEAD),
                file.filename(),
                file.headers().getFirst(HttpHeaders.CONTENT_TYPE));
    }

    /** Its threads end when they are idle, so it needs no shutdown. */
    private static Executor uploaders() {
        ThreadPoolTaskExecutor threads = new ThreadPoolTaskExecutor();
        threads.setCorePoolSize(Schedulers.DEFAULT_BOUNDED_ELASTIC_SIZE);
        threads.setAllowCoreThreadTimeOut(true);
        threads.setDaemon(true);
        threads.setThreadNamePrefix("fastdfs-upload-");
        threads.initialize();
        return threads;
    }
}
