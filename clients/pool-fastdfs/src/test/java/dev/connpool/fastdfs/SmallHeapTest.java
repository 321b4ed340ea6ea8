package dev.connpool.fastdfs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.fastdfs.FastDfsException.BadRequest;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SmallHeapTest extends WithEmbedded {
    private static final long SIZE = 300_000_000;

    @Test
    void aFileFarLargerThanTheHeapStreamsBothWays(@TempDir Path folder) throws Exception {
        start(1);
        Process client = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx64m",
                        "-cp",
                        System.getProperty("java.class.path"),
                        SmallHeapTest.class.getName(),
                        server.trackerAddresses(),
                        folder.toString())
                .redirectErrorStream(true)
                .start();
        closing(client::destroyForcibly);

        assertThat(new String(client.getInputStream().readAllBytes(), UTF_8))
                .contains(
                        "spooled: " + SIZE,
                        "to a path: " + SIZE,
                        "to a stream: " + SIZE,
                        SIZE + " bytes are over the limit");
        assertThat(client.waitFor()).isZero();
    }

    public static void main(String[] arguments) throws IOException {
        Path file = Path.of(arguments[1], "large");
        try (FileChannel sparse = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            sparse.write(ByteBuffer.wrap(new byte[] {1}), SIZE - 1);
        }
        try (FastDfsClient files =
                        FastDfsClient.builder().trackers(arguments[0]).build();
                InputStream in = Files.newInputStream(file)) {
            FileId id = files.upload(in, SIZE, "bin");
            try (InputStream unsized = Files.newInputStream(file)) {
                FileId spooled = files.upload(Content.of(unsized), UploadOptions.defaults());
                System.out.println("spooled: " + files.info(spooled).size());
            }
            System.out.println("to a path: " + files.download(id, file));
            System.out.println("to a stream: " + files.download(id, OutputStream.nullOutputStream()));
            try {
                files.download(id);
            } catch (BadRequest e) {
                System.out.println(e.getMessage());
            }
        }
    }
}
