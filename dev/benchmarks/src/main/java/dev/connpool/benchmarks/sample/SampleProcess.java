package dev.connpool.benchmarks.sample;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The sample's jar in a JVM of its own, on a loopback port that it keeps across restarts. */
public final class SampleProcess implements AutoCloseable {
    private static final Path JAR = Path.of("sample-app/target/sample-app.jar");
    private static final long PATIENCE_SECONDS = 120;

    private final Path log;
    private final FileApi api;
    private final ProcessBuilder command;
    private volatile Process process;

    /** Starts it with this heap, such as {@code 64m}, and these {@code key=value} settings. */
    public SampleProcess(Path folder, String heap, String... settings) throws IOException, InterruptedException {
        if (!Files.exists(JAR)) {
            throw new IOException(JAR + " is missing: run mvn package first");
        }
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        // A copy, so that a build during a long run changes nothing.
        Path jar = Files.copy(JAR, Files.createDirectories(folder).resolve("sample-app.jar"));
        List<String> words = new ArrayList<>(List.of(jdkTool("java"), "-Xmx" + heap, "-XX:+ExitOnOutOfMemoryError"));
        words.addAll(List.of("-jar", jar.toString(), "--server.port=" + port, "--sample.data=" + folder));
        for (String setting : settings) {
            words.add("--" + setting);
        }
        this.log = folder.resolve("log");
        this.api = new FileApi(port);
        this.command =
                new ProcessBuilder(words).redirectErrorStream(true).redirectOutput(Redirect.appendTo(log.toFile()));
        this.process = command.start();
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
        awaitUp();
    }

    /** The path of a program of the JDK that runs this one. */
    public static String jdkTool(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }

    /** A client for its API. */
    public FileApi api() {
        return api;
    }

    /** The id of its present process. */
    public long pid() {
        return process.pid();
    }

    /** Stops it as an operator would, with SIGTERM, and starts it again. */
    public void restart() throws IOException, InterruptedException {
        process.destroy();
        if (!process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
            throw new IOException("The sample did not stop; see " + log);
        }
        process = command.start();
        awaitUp();
    }

    /** Kills it. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private void awaitUp() throws IOException, InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
        while (!api.isUp()) {
            if (!process.isAlive() || System.nanoTime() - deadline > 0) {
                String why = process.isAlive()
                        ? "was not healthy within " + PATIENCE_SECONDS + " s"
                        : "exited with " + process.exitValue();
                throw new IOException("The sample " + why + "; see " + log);
            }
            Thread.sleep(200);
        }
    }
}
