package dev.connpool.benchmarks.pool;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** What pools cost while nobody uses them. */
final class Idling {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    /** A whole {@code keepalive}, so that the validations count. */
    private static final int SECONDS = 30;

    private Idling() {}

    static double[] run(Contender contender) throws Exception {
        int threadsBefore = THREADS.getThreadCount();
        List<Subject<?>> pools = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            pools.add(contender.start(8, new StubServer()));
        }
        try {
            Thread.sleep(2000);
            Map<Long, Long> before = cpuNanos();
            Thread.sleep(SECONDS * 1000);
            // Thread by thread, because some end meanwhile.
            long used = cpuNanos().entrySet().stream()
                    .mapToLong(thread -> Math.max(0, thread.getValue() - before.getOrDefault(thread.getKey(), 0L)))
                    .sum();
            return new double[] {used / 1e3 / SECONDS, THREADS.getThreadCount() - threadsBefore};
        } finally {
            Reference.reachabilityFence(pools);
        }
    }

    private static Map<Long, Long> cpuNanos() {
        return Arrays.stream(THREADS.getAllThreadIds())
                .boxed()
                .collect(Collectors.toMap(id -> id, THREADS::getThreadCpuTime));
    }
}
