package dev.connpool.ssdb;

import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** A real {@code ssdb-server} from PATH, on a free loopback port. */
final class SsdbDaemon implements ReplicationContractTest.Node {
    private final Path folder;
    private final InetAddress host = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
    private final int port;
    private final StringBuilder sources = new StringBuilder();
    private Process process;

    SsdbDaemon(Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        try (ServerSocket free = new ServerSocket(0, 1, host)) {
            port = free.getLocalPort();
        }
    }

    static boolean isInstalled() {
        return Arrays.stream(System.getenv("PATH").split(File.pathSeparator, -1))
                .anyMatch(directory -> Files.isExecutable(Path.of(directory, "ssdb-server")));
    }

    /** From its next start it copies the other's writes: as a second master with "mirror", as a replica with "sync". */
    void follow(SsdbDaemon source, String type) {
        sources.append("\tslaveof:\n\t\ttype: %s\n\t\thost: 127.0.0.1\n\t\tport: %d\n".formatted(type, source.port));
    }

    @Override
    public String address() {
        return "127.0.0.1:" + port;
    }

    @Override
    public void start() {
        String settings = "work_dir = .\npidfile = ./pid\nserver:\n\tip: 127.0.0.1\n\tport: " + port
                + "\nreplication:\n\tbinlog: yes\n\tsync_speed: -1\n" + sources
                + "logger:\n\tlevel: error\n\toutput: log\nleveldb:\n\tcache_size: 8\n\twrite_buffer_size: 4\n";
        try {
            Files.deleteIfExists(folder.resolve("pid"));
            Path file = Files.writeString(folder.resolve("ssdb.conf"), settings);
            process = new ProcessBuilder("ssdb-server", file.toString())
                    .redirectErrorStream(true)
                    .redirectOutput(folder.resolve("output").toFile())
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        await().ignoreExceptions().untilAsserted(() -> new Socket(host, port).close());
    }

    @Override
    public void kill() {
        if (process != null) {
            process.destroyForcibly().onExit().join();
        }
    }
}
