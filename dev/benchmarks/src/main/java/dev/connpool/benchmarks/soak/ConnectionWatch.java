package dev.connpool.benchmarks.soak;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;

/** The most connections that a client ever had to one server, as the kernel counts them. */
final class ConnectionWatch {
    /** Between these two events, a FastDFS upload may have a second connection, on which it measures {@code buff_size}. */
    static final String MEASURING_BEGUN = "uploads that may measure buff_size: begun";

    static final String MEASURING_ENDED = "uploads that may measure buff_size: ended";

    private static final String ESTABLISHED = "01";
    private static final long PAUSE_MILLIS = 200;

    private final List<Client> clients = new ArrayList<>();
    private final Map<Tally, Long> most = new ConcurrentHashMap<>();
    private volatile boolean running = true;

    private record Client(Tally tally, LongSupplier pid, Set<Integer> serverPorts) {}

    /** Adds a process, whose only connections to these ports are those of one client. */
    void watch(Tally tally, LongSupplier pid, Set<Integer> serverPorts) {
        clients.add(new Client(tally, pid, serverPorts));
        most.put(tally, 0L);
    }

    boolean watchUntilStopped() throws IOException, InterruptedException {
        while (running) {
            look();
            Thread.sleep(PAUSE_MILLIS);
        }
        return true;
    }

    void stop() {
        running = false;
    }

    void report() {
        most.forEach((tally, count) -> {
            tally.count("most connections to one server", count);
            tally.require("most connections to one server");
            if (count > Environment.MAX_ACTIVE) {
                tally.violation("more connections than max-active", count + " to one server");
            }
        });
    }

    /**
     * A socket that is among the descriptors, and still established afterwards, was open between the two readings. Each
     * measuring upload that overlaps them is allowed one more, so ends are counted before the readings and beginnings after.
     */
    private void look() throws IOException {
        List<Long> endedBefore = clients.stream()
                .map(client -> client.tally().countOf(MEASURING_ENDED))
                .toList();
        Map<Long, Set<String>> byProcess = new HashMap<>();
        List<Set<String>> descriptors = clients.stream()
                .map(client -> byProcess.computeIfAbsent(client.pid().getAsLong(), ConnectionWatch::descriptorsOf))
                .toList();
        Map<String, String> remotes = establishedSockets();
        for (int i = 0; i < clients.size(); i++) {
            Client client = clients.get(i);
            long measuring = client.tally().countOf(MEASURING_BEGUN) - endedBefore.get(i);
            descriptors.get(i).stream()
                    .map(remotes::get)
                    .filter(remote -> remote != null && client.serverPorts().contains(portOf(remote)))
                    .collect(groupingBy(remote -> remote, counting()))
                    .values()
                    .forEach(count -> most.merge(client.tally(), count - measuring, Math::max));
        }
    }

    /** The remote address of each, by the name that its descriptor links to. */
    private static Map<String, String> establishedSockets() throws IOException {
        Map<String, String> remotes = new HashMap<>();
        for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
            if (Files.exists(table)) {
                Files.readAllLines(table).stream()
                        .skip(1)
                        .map(line -> line.strip().split(" +", 11))
                        .filter(row -> row[3].equals(ESTABLISHED))
                        .forEach(row -> remotes.put("socket:[" + row[9] + "]", row[2]));
            }
        }
        return remotes;
    }

    private static int portOf(String remote) {
        return Integer.parseInt(remote.substring(remote.indexOf(':') + 1), 16);
    }

    private static Set<String> descriptorsOf(long pid) {
        Set<String> targets = new HashSet<>();
        try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(Path.of("/proc/" + pid + "/fd"))) {
            for (Path descriptor : descriptors) {
                try {
                    targets.add(Files.readSymbolicLink(descriptor).toString());
                } catch (IOException closedMeanwhile) {
                    // It no longer counts.
                }
            }
        } catch (IOException | DirectoryIteratorException processEnded) {
            targets.clear();
        }
        return targets;
    }
}
