package dev.connpool.benchmarks.pool;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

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
            long before = cpuNanos();
            Thread.sleep(SECONDS * 1000);
            return new double[] {(cpuNanos() - before) / 1e3 / SECONDS, THREADS.getThreadCount() - threadsBefore};
        } finally {
            Reference.reachabilityFence(pools);
        }
    }

    private static long cpuNanos() {
        return Arrays.stream(THREADS.getAllThreadIds())
                .map(id -> Math.max(0, THREADS.getThreadCpuTime(id)))
                .sum();
    }
}
