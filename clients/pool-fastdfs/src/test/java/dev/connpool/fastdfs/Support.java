package dev.connpool.fastdfs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.connpool.client.ClientOptions;
import dev.connpool.client.Watchdog;
import dev.connpool.core.CloseReason;
import dev.connpool.core.Scheduler;
import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.internal.protocol.FastDfsConnection;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

public final class Support {
    /** Longer than every buffer on the way, and than a stream that is kept for a second try. */
    static final int LARGE = 1_500_001;

    private Support() {}

    public static byte[] random(int size) {
        return random(size, size);
    }

    public static byte[] random(int size, long seed) {
        byte[] bytes = new byte[size];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    public static byte[] utf8(String text) {
        return text.getBytes(UTF_8);
    }

    static InputStream stream(byte[] bytes) {
        return new ByteArrayInputStream(bytes);
    }

    static InputStream failingAfter(int size) {
        return new SequenceInputStream(stream(random(size)), new InputStream() {
            @Override
            public int read() throws IOException {
                throw new IOException("the disk is on fire");
            }

            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                return read();
            }
        });
    }

    static int busy(FastDfsClient client) {
        return client.pools().stream().mapToInt(pool -> pool.stats().busy()).sum();
    }

    static int waiters(FastDfsClient client) {
        return client.pools().stream().mapToInt(pool -> pool.stats().waiters()).sum();
    }

    static long closedConnections(FastDfsClient client) {
        return client.pools().stream()
                .flatMapToLong(pool -> Arrays.stream(CloseReason.values()).mapToLong(pool.stats()::closed))
                .sum();
    }

    /** Runs the work on each of several threads, virtual where the JDK has them, and fails if any of them does. */
    static void inParallel(int threads, Work work) throws Exception {
        List<Callable<Void>> tasks = new ArrayList<>();
        for (int i = 0; i < threads; i++) {
            int thread = i;
            tasks.add(() -> {
                work.run(thread);
                return null;
            });
        }
        ExecutorService executor = Runtime.version().feature() < 21
                ? Executors.newFixedThreadPool(threads)
                : (ExecutorService) Executors.class
                        .getMethod("newVirtualThreadPerTaskExecutor")
                        .invoke(null);
        try {
            for (Future<Void> result : executor.invokeAll(tasks)) {
                result.get();
            }
        } finally {
            executor.shutdownNow();
        }
    }

    interface Work {
        void run(int thread) throws Exception;
    }

    /** A connection outside any pool. */
    static FastDfsConnection connect(ServerAddress server) throws IOException {
        // No timeout is enforced, since the claim ends here. The tests have their own.
        try (Scheduler scheduler = Scheduler.shared()) {
            return FastDfsConnection.open(server, new Watchdog(new ClientOptions("test"), scheduler));
        }
    }
}
