package dev.connpool.test.jdbc;

import dev.connpool.test.jdbc.DatabaseProduct.Role;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A real database server on a free loopback port, with its data in a temporary folder. It has one empty database, and a
 * user who may do anything. The server's JDBC driver must be on the class path.
 */
public final class LocalDatabase implements AutoCloseable {
    /** The address that it listens on. */
    public static final String HOST = "127.0.0.1";

    static final String USER = "tester";
    private static final int WAIT_SECONDS = 120;

    private final DatabaseProduct product;
    private final Path folder;
    private final int port;
    private final String password;
    private final Thread onExit = new Thread(this::remove);
    private Role role;
    private @Nullable Process server;

    private LocalDatabase(DatabaseProduct product, Role role, String password) throws IOException {
        this.product = product;
        this.role = role;
        this.password = password;
        this.folder = Files.createTempDirectory("connpool-database");
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            this.port = free.getLocalPort();
        }
    }

    /** Creates a database and waits until it accepts logins. If it is never closed, it ends with the JVM. */
    public static LocalDatabase start(DatabaseProduct product) throws IOException {
        return new LocalDatabase(product, Role.ALONE, randomPassword()).create(null);
    }

    /** As {@link #start}, for a server that can have {@linkplain #startReplica replicas}. */
    public static LocalDatabase startPrimary(DatabaseProduct product) throws IOException {
        return new LocalDatabase(product, Role.PRIMARY, randomPassword()).create(null);
    }

    /**
     * Starts a read-only server with the same login, which this one streams its changes to, asynchronously. MariaDB lets
     * a user who may do anything write there all the same.
     */
    public synchronized LocalDatabase startReplica() throws IOException {
        if (role != Role.PRIMARY) {
            throw new IllegalStateException("Only a server from startPrimary can have replicas");
        }
        return new LocalDatabase(product, Role.REPLICA, password).create(this);
    }

    /** MariaDB's replication takes at most 32 characters. */
    private static String randomPassword() {
        return UUID.randomUUID().toString().replace("-", "");
    }

    private LocalDatabase create(@Nullable LocalDatabase primary) throws IOException {
        Runtime.getRuntime().addShutdownHook(onExit);
        try {
            run(
                    primary == null
                            ? product.install(folder, password)
                            : product.installReplica(folder, password, primary.port));
            restart();
            if (primary != null) {
                execute(product.following(password, primary.port));
            }
            return this;
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    /** The port, which a restart keeps. */
    public int port() {
        return port;
    }

    /** The JDBC URL. */
    public String url() {
        return url(port);
    }

    /** The JDBC URL through a proxy on another loopback port. */
    public String url(int proxyPort) {
        return product.url(HOST + ":" + proxyPort);
    }

    /** The user's name. */
    public String username() {
        return USER;
    }

    /** The user's password, which is random. */
    public String password() {
        return password;
    }

    /** Opens a connection outside any pool. */
    public Connection connect() throws SQLException {
        return DriverManager.getConnection(url(), USER, password);
    }

    /** Has a replica leave its primary, and take writes. */
    public synchronized void promote() throws IOException {
        execute(product.promotion());
        role = Role.ALONE;
    }

    /** Ends the server's processes at once, as a crash does. {@link #restart} recovers its data. */
    public synchronized void kill() throws IOException {
        signalAll("KILL");
        if (server != null) {
            hasEnded(server, WAIT_SECONDS * 1000);
        }
    }

    /** Pauses the server's processes, so that connections stay open and get no answer. */
    public synchronized void freeze() throws IOException {
        signalAll("STOP");
    }

    /** Ends a {@link #freeze}. */
    public synchronized void thaw() throws IOException {
        signalAll("CONT");
    }

    private void signalAll(String signal) throws IOException {
        if (server != null && server.isAlive()) {
            // The parent is paused first, so that it starts no child that the list misses. A child may end meanwhile.
            run(List.of("sh", "-c", "kill -STOP " + server.pid()));
            String processes = Stream.concat(server.descendants(), Stream.of(server.toHandle()))
                    .map(process -> String.valueOf(process.pid()))
                    .collect(Collectors.joining(" "));
            run(List.of("sh", "-c", "kill -" + signal + " " + processes + " || true"));
        }
    }

    private void execute(List<String> statements) throws IOException {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        } catch (SQLException e) {
            throw new IOException(product + " refused a change of its replication", e);
        }
    }

    /** Shuts the server down, which ends its sessions and keeps its data. */
    public synchronized void stop() throws IOException {
        thaw();
        Process running = server;
        server = null;
        if (running != null && running.isAlive()) {
            run(List.of("sh", "-c", "kill -" + product.stopSignal + " " + running.pid()));
            if (!hasEnded(running, WAIT_SECONDS * 1000)) {
                running.destroyForcibly();
            }
        }
    }

    /** Stops the server if it is running, starts it, and waits until it accepts logins. */
    public synchronized void restart() throws IOException {
        stop();
        Process started = launch(product.serve(folder, port, role));
        server = started;
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(WAIT_SECONDS);
        while (true) {
            try (Connection accepted = connect()) {
                return;
            } catch (SQLException notYet) {
                if (hasEnded(started, 50) || System.nanoTime() - deadline > 0) {
                    throw new IOException(product + " did not come up:\n" + Files.readString(log()), notYet);
                }
            }
        }
    }

    /** Stops the server and deletes its data. */
    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(onExit);
        remove();
    }

    private synchronized void remove() {
        try {
            stop();
            if (Files.exists(folder)) {
                try (Stream<Path> files = Files.walk(folder)) {
                    for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                        Files.delete(file);
                    }
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void run(List<String> command) throws IOException {
        Process process = launch(command);
        if (!hasEnded(process, WAIT_SECONDS * 1000) || process.exitValue() != 0) {
            process.destroyForcibly();
            throw new IOException(command + " failed:\n" + Files.readString(log()));
        }
    }

    private Process launch(List<String> command) throws IOException {
        return new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log().toFile()))
                .start();
    }

    private Path log() {
        return folder.resolve("log");
    }

    private static boolean hasEnded(Process process, long millis) throws IOException {
        try {
            return process.waitFor(millis, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("Interrupted while waiting for the database", e);
        }
    }
}
