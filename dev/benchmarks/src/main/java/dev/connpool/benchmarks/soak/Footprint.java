package dev.connpool.benchmarks.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.connpool.benchmarks.sample.SampleProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a JVM holds at one moment. The heap is the live one, after a full collection. */
record Footprint(long heapKilobytes, long threads, long descriptors) {
    private static final Pattern TOTAL = Pattern.compile("(?m)^Total\\s+\\d+\\s+(\\d+)");

    // Room for buffers, caches and pool threads, which differ from one reading to the next.
    private static final long HEAP_SLACK_KILOBYTES = 4096;
    private static final long COUNT_SLACK = 10;

    static Footprint of(long pid) throws IOException {
        long threads = entries(pid, "task");
        long descriptors = entries(pid, "fd");
        Process histogram = new ProcessBuilder(SampleProcess.jdkTool("jcmd"), Long.toString(pid), "GC.class_histogram")
                .redirectErrorStream(true)
                .start();
        String output = new String(histogram.getInputStream().readAllBytes(), UTF_8);
        Matcher total = TOTAL.matcher(output);
        if (!total.find()) {
            throw new IOException("jcmd gave no histogram: " + output);
        }
        return new Footprint(Long.parseLong(total.group(1)) / 1024, threads, descriptors);
    }

    Footprint without(long heapBytes) {
        return new Footprint(heapKilobytes - heapBytes / 1024, threads, descriptors);
    }

    /**
     * Compares the lowest readings of the middle and the last third. The first third is warm-up. A leak raises the lowest,
     * while idle threads and HTTP connections that are left from a fault raise only some readings.
     */
    static void checkFlat(List<Footprint> readings, Tally tally) {
        if (readings.size() < 3) {
            tally.violation("the run is too short to show a trend", readings.size() + " readings");
            return;
        }
        check("live heap in KB", readings, Footprint::heapKilobytes, HEAP_SLACK_KILOBYTES, tally);
        check("threads", readings, Footprint::threads, COUNT_SLACK, tally);
        check("file descriptors", readings, Footprint::descriptors, COUNT_SLACK, tally);
    }

    private static void check(
            String name, List<Footprint> readings, ToLongFunction<Footprint> measure, long slack, Tally tally) {
        int count = readings.size();
        long middle = lowest(readings.subList(count / 3, 2 * count / 3), measure);
        long last = lowest(readings.subList(2 * count / 3, count), measure);
        tally.count(name + ", middle third", middle);
        tally.count(name + ", last third", last);
        if (last > middle + slack) {
            tally.violation(name + " grew", "from " + middle + " to " + last);
        }
    }

    private static long lowest(List<Footprint> readings, ToLongFunction<Footprint> measure) {
        return readings.stream().mapToLong(measure).min().orElseThrow();
    }

    private static long entries(long pid, String folder) throws IOException {
        try (Stream<Path> entries = Files.list(Path.of("/proc/" + pid, folder))) {
            return entries.count();
        }
    }
}
