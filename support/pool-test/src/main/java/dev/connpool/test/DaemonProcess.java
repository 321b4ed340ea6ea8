package dev.connpool.test;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** A running FastDFS daemon, which has detached itself and is known by the id in its pid file. */
record DaemonProcess(String name, ProcessHandle handle, Path pidFile, String host, int port) {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    /** Starts the program on the {@code conf} in its folder, and waits until it listens. */
    static DaemonProcess start(String program, Path folder, String host, int port) {
        if (isListening(host, port)) {
            throw new IllegalStateException("Something else already listens on " + host + ":" + port);
        }
        String name = program + " in " + folder;
        Path pidFile = folder.resolve("data/" + program + ".pid");
        try {
            Files.deleteIfExists(pidFile);
            // FastDFS 6.06 refuses to start unless it is called by its path.
            Path executable = onPath(program).orElseThrow(() -> new IOException(program + " is not on PATH"));
            new ProcessBuilder(executable.toString(), folder.resolve("conf").toString(), "start")
                    .redirectErrorStream(true)
                    .redirectOutput(folder.resolve("output").toFile())
                    .start();
            await(name + " to start", () -> Files.exists(pidFile) && Files.size(pidFile) > 0);
            ProcessHandle handle = ProcessHandle.of(
                            Long.parseLong(Files.readString(pidFile).strip()))
                    .orElseThrow(() -> new IllegalStateException(name + " ended at once; see its logs"));
            try {
                await(name + " to listen", () -> {
                    if (!handle.isAlive()) {
                        throw new IOException("it ended; see its logs");
                    }
                    return isListening(host, port);
                });
            } catch (IllegalStateException e) {
                handle.destroyForcibly();
                throw e;
            }
            return new DaemonProcess(name, handle, pidFile, host, port);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Optional<Path> onPath(String program) {
        return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
                .map(directory -> Path.of(directory, program).toAbsolutePath())
                .filter(Files::isExecutable)
                .findFirst();
    }

    void kill() {
        handle.destroyForcibly();
        await(name + " to end", () -> !isListening(host, port));
    }

    /** A daemon removes its pid file as the last step of an orderly end. */
    void terminate() {
        signal("CONT");
        handle.destroy();
        await(name + " to shut down", () -> !Files.exists(pidFile) || !handle.isAlive());
        kill();
    }

    void signal(String signal) {
        await(
                name + " to get SIG" + signal,
                () -> run("sh", "-c", "kill -" + signal + " " + handle.pid()).isEmpty());
    }

    /** Runs a command to its end and returns all that it printed. */
    static String run(String... command) throws IOException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        return new String(process.getInputStream().readAllBytes(), UTF_8);
    }

    static void await(String what, Callable<Boolean> condition) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        try {
            while (!condition.call()) {
                if (System.nanoTime() - deadline > 0) {
                    throw new IOException("not within " + PATIENCE.toSeconds() + " s; see the node's logs");
                }
                Thread.sleep(50);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while waiting for " + what, e);
        } catch (Exception e) {
            throw new IllegalStateException("Gave up waiting for " + what + ": " + e.getMessage(), e);
        }
    }

    /** Waits until the state has been the same, and not null, for a while. */
    static void awaitSteady(String what, Duration steadyFor, Callable<?> state) {
        Object[] last = {null};
        long[] since = {System.nanoTime()};
        await(what, () -> {
            Object now = state.call();
            if (now == null || !now.equals(last[0])) {
                last[0] = now;
                since[0] = System.nanoTime();
            }
            return System.nanoTime() - since[0] > steadyFor.toNanos();
        });
    }

    static boolean isListening(String host, int port) {
        try (Socket socket = new Socket(host, port)) {
            return true;
        } catch (IOException refused) {
            return false;
        }
    }
}
