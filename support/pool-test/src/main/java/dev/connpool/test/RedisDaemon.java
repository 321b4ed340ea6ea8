package dev.connpool.test;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A real {@code redis-server} from PATH, on a free port of 127.0.0.1, that stores nothing. */
@SuppressWarnings("AddressSelection") // The address is a literal, not a name.
public final class RedisDaemon implements AutoCloseable {
    private static final String HOST = "127.0.0.1";
    private static final String KEY_STORE_PASSWORD = "throwaway";
    private static final long START_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(30);

    private final int port;
    private final List<String> command;
    private Process process;

    private RedisDaemon(int port, List<String> options) {
        this.port = port;
        command = new ArrayList<>(List.of("redis-server"));
        command.addAll(options);
        command.addAll(List.of("--bind", HOST));
        process = launch(command, port);
    }

    /** Whether {@code redis-server} is on PATH. */
    public static boolean isInstalled() {
        return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
                .anyMatch(folder -> Files.isExecutable(Path.of(folder, "redis-server")));
    }

    /**
     * Starts a server and waits until it listens.
     *
     * @param options added to its command line, such as {@code "--requirepass", "secret"}
     */
    public static RedisDaemon start(String... options) {
        int port = freePort();
        List<String> all = new ArrayList<>(List.of("--save", "", "--port", Integer.toString(port)));
        all.addAll(List.of(options));
        return new RedisDaemon(port, all);
    }

    /**
     * Starts a server that speaks only TLS, with a new self-signed certificate for the address 127.0.0.1 and no host name.
     *
     * @param certificate where to write the certificate, as PEM; its private key is written beside it
     */
    public static RedisDaemon startWithTls(Path certificate) {
        Path key = certificate.resolveSibling(certificate.getFileName() + ".key");
        try {
            writeCertificate(certificate, key);
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException("Could not make a certificate", e);
        }
        int port = freePort();
        List<String> options =
                new ArrayList<>(List.of("--save", "", "--port", "0", "--tls-port", Integer.toString(port)));
        options.addAll(List.of("--tls-cert-file", certificate.toString(), "--tls-key-file", key.toString()));
        options.addAll(List.of("--tls-auth-clients", "no"));
        return new RedisDaemon(port, options);
    }

    /**
     * Starts a sentinel that monitors a primary, and takes it for dead after half a second of silence.
     *
     * @param folder where it keeps its configuration file
     * @param quorum how many sentinels must agree on a failover
     * @param lines added to that file, such as {@code "requirepass secret"} or {@code "sentinel auth-pass main secret"}
     */
    public static RedisDaemon startSentinel(
            Path folder, String primaryName, RedisDaemon primary, int quorum, String... lines) {
        int port = freePort();
        List<String> config = new ArrayList<>(List.of(
                "port " + port,
                "sentinel monitor " + primaryName + " " + HOST + " " + primary.port + " " + quorum,
                "sentinel down-after-milliseconds " + primaryName + " 500",
                "sentinel failover-timeout " + primaryName + " 2000"));
        config.addAll(List.of(lines));
        try {
            Path file = Files.write(folder.resolve("sentinel-" + port + ".conf"), config);
            return new RedisDaemon(port, List.of(file.toString(), "--sentinel"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The address that it listens on. */
    public String host() {
        return HOST;
    }

    /** The port that it listens on. */
    public int port() {
        return port;
    }

    /** {@code host:port}. */
    public String address() {
        return HOST + ":" + port;
    }

    /** Kills it if it runs, and starts it again, empty and on the same port. */
    public void restart() {
        close();
        process = launch(command, port);
    }

    /** Kills it. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private static int freePort() {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getByName(HOST))) {
            return free.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Process launch(List<String> command, int port) {
        Process started = run(command);
        long start = System.nanoTime();
        try {
            while (System.nanoTime() - start < START_TIMEOUT_NANOS && !started.waitFor(10, TimeUnit.MILLISECONDS)) {
                if (listens(port)) {
                    return started;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        started.destroyForcibly();
        throw new IllegalStateException("redis-server did not come up on port " + port);
    }

    private static Process run(List<String> command) {
        try {
            return new ProcessBuilder(command)
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static boolean listens(int port) {
        try (Socket probe = new Socket(HOST, port)) {
            return true;
        } catch (IOException notYet) {
            return false;
        }
    }

    /** The JDK has no API that signs a certificate, but its keytool does. */
    private static void writeCertificate(Path certificate, Path key) throws IOException, GeneralSecurityException {
        Path store = certificate.resolveSibling(certificate.getFileName() + ".p12");
        List<String> keytool = new ArrayList<>();
        keytool.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
        keytool.addAll(List.of("-genkeypair", "-alias", "redis", "-keyalg", "EC", "-dname", "O=Test"));
        keytool.addAll(List.of("-ext", "san=ip:" + HOST, "-keystore", store.toString()));
        keytool.addAll(List.of("-storepass", KEY_STORE_PASSWORD));
        if (run(keytool).onExit().join().exitValue() != 0) {
            throw new IOException("keytool could not write " + store);
        }
        char[] password = KEY_STORE_PASSWORD.toCharArray();
        KeyStore keys = KeyStore.getInstance(store.toFile(), password);
        writePem(certificate, "CERTIFICATE", keys.getCertificate("redis").getEncoded());
        writePem(key, "PRIVATE KEY", keys.getKey("redis", password).getEncoded());
    }

    private static void writePem(Path file, String label, byte[] content) throws IOException {
        String body = Base64.getMimeEncoder().encodeToString(content);
        Files.writeString(file, "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n");
    }
}
