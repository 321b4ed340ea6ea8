package dev.connpool.fastdfs.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.test.EmbeddedFastDfs;
import dev.connpool.test.FastDfsCommand;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.codec.multipart.FilePart;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class ReactiveFastDfsTemplateTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final EmbeddedFastDfs cluster = EmbeddedFastDfs.start();
    private final FastDfsClient files =
            FastDfsClient.builder().trackers(cluster.trackerAddresses()).build();
    private final ReactiveFastDfsTemplate template = new ReactiveFastDfsTemplate(files);

    @AfterEach
    void stop() {
        files.close();
        cluster.close();
    }

    @Test
    void aCancelledUploadIsDeletedWithItsThumbnails() throws IOException, InterruptedException {
        CountDownLatch begun = new CountDownLatch(1);
        CompletableFuture<byte[]> content = new CompletableFuture<>();
        Disposable upload = template.upload(
                        new Photo(Mono.fromFuture(content).doOnSubscribe(reader -> begun.countDown())),
                        Thumbnail.size(2, 2))
                .subscribe();
        begun.await();

        upload.dispose();
        ByteArrayOutputStream png = new ByteArrayOutputStream();
        ImageIO.write(new BufferedImage(4, 4, BufferedImage.TYPE_INT_RGB), "png", png);
        content.complete(png.toByteArray());

        await().atMost(PATIENCE).untilAsserted(() -> {
            assertThat(cluster.storage().requests(FastDfsCommand.UPLOAD_SLAVE)).isOne();
            assertThat(cluster.fileIds()).isEmpty();
        });
    }

    @Test
    void aCancelAfterTheIdKeepsTheFile() {
        // next() cancels as soon as it has a value.
        FileId id = Flux.concat(template.upload(new Photo(Mono.just(new byte[] {7}))), Mono.never())
                .next()
                .block(PATIENCE);

        assertThat(files.download(id)).containsExactly(7);
    }

    @Test
    void whenTheIdAndACancelRaceTheFileIsEitherDeliveredOrDeleted() {
        List<String> delivered = new CopyOnWriteArrayList<>();
        for (int round = 0; round < 40; round++) {
            long begun = cluster.storage().requests(FastDfsCommand.SET_METADATA);
            Disposable upload = template.upload(new Photo(Mono.just(new byte[] {7})))
                    .doOnNext(id -> delivered.add(id.toString()))
                    .subscribe();
            // The metadata is the upload's last request.
            while (cluster.storage().requests(FastDfsCommand.SET_METADATA) == begun && !upload.isDisposed()) {
                Thread.onSpinWait();
            }
            upload.dispose();

            await().atMost(PATIENCE)
                    .pollInterval(Duration.ofMillis(1))
                    .untilAsserted(() ->
                            assertThat(cluster.fileIds()).containsExactlyInAnyOrderElementsOf(List.copyOf(delivered)));
        }
        assertThat(cluster.storage().requests(FastDfsCommand.SET_METADATA)).isEqualTo(40);
    }

    record Photo(Mono<byte[]> bytes) implements FilePart {
        @Override
        public String filename() {
            return "photo.png";
        }

        @Override
        public String name() {
            return "file";
        }

        @Override
        public HttpHeaders headers() {
            return new HttpHeaders();
        }

        @Override
        public Flux<DataBuffer> content() {
            return bytes.<DataBuffer>map(DefaultDataBufferFactory.sharedInstance::wrap)
                    .flux();
        }

        @Override
        public Mono<Void> transferTo(Path target) {
            throw new UnsupportedOperationException();
        }
    }
}
