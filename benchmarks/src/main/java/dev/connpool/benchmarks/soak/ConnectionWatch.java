package dev.connpool.benchmarks.soak;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/** The most connections that one process ever had to one FastDFS server, as the kernel counts them. */
final class ConnectionWatch {
    private static final String ESTABLISHED = "01";

    /** 22122 and 23000, as /proc/net/tcp writes them. */
    private static final Set<String> SERVER_PORTS = Set.of("566A", "59D8");

    private final AtomicLong most = new AtomicLong();

    long most() {
        return most.get();
    }

    /** A socket that is in the first list and still established in the second was open between the two. */
    void look(long pid) throws IOException {
        Set<String> sockets = descriptorsOf(pid);
        for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
            if (Files.exists(table)) {
                Files.readAllLines(table).stream()
                        .skip(1)
                        .map(line -> line.strip().split(" +", 11))
                        .filter(row -> row[3].equals(ESTABLISHED) && sockets.remove("socket:[" + row[9] + "]"))
                        .map(row -> row[2])
                        .filter(remote -> SERVER_PORTS.contains(remote.substring(remote.indexOf(':') + 1)))
                        .collect(groupingBy(remote -> remote, counting()))
                        .values()
                        .forEach(count -> most.accumulateAndGet(count, Math::max));
            }
        }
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
