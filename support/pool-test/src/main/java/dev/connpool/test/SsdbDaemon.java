package dev.connpool.test;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A real {@code ssdb-server} from PATH, on a free port of 127.0.0.1. It keeps its port and its data across restarts. */
public final class SsdbDaemon implements AutoCloseable {
    private static final String HOST = "127.0.0.1";

    private final Path folder;
    private final int port;
    private final StringBuilder sources = new StringBuilder();
    private String auth = "";
    private volatile @Nullable Process process;

    /** Prepares a server with its settings, log and data in this folder. It does not run until {@link #start()}. */
    @SuppressWarnings("AddressSelection") // The address is a literal, not a name.
    public SsdbDaemon(Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getByName(HOST))) {
            port = free.getLocalPort();
        }
    }

    /** Whether {@code ssdb-server} is on PATH. */
    public static boolean isInstalled() {
        return DaemonProcess.onPath("ssdb-server").isPresent();
    }

    /** From its next start it copies the other's writes: as a second master with "mirror", as a replica with "sync". */
    public void follow(SsdbDaemon source, String type) {
        sources.append("\tslaveof:\n\t\ttype: %s\n\t\thost: %s\n\t\tport: %d\n".formatted(type, HOST, source.port));
    }

    /** From its next start it asks for this password, which must have at least 32 characters. */
    public void requirePassword(String password) {
        auth = "\n\tauth: " + password;
    }

    /** {@code host:port}. */
    public String address() {
        return HOST + ":" + port;
    }

    /** Kills it if it runs, starts it, and waits until it listens. */
    public void start() {
        close();
        String settings = "work_dir = .\npidfile = ./pid\nserver:\n\tip: " + HOST + "\n\tport: " + port + auth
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
        DaemonProcess.await("ssdb-server in " + folder + " to listen", () -> DaemonProcess.isListening(HOST, port));
    }

    /** Stops it without closing its sockets, as a hung machine would, until {@link #thaw()}. */
    public void freeze() {
        signal("STOP");
    }

    /** Lets it go on. */
    public void thaw() {
        signal("CONT");
    }

    private void signal(String name) {
        String kill = "kill -" + name + " "
                + Objects.requireNonNull(process, "it is not started").pid();
        DaemonProcess.await(kill, () -> DaemonProcess.run("sh", "-c", kill).isEmpty());
    }

    /** Kills it, as a crash would. */
    @Override
    public void close() {
        Process running = process;
        if (running != null) {
            running.destroyForcibly().onExit().join();
        }
    }
}
