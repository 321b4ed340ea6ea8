package dev.connpool.test;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Runs the commands of an embedded SSDB server's clients, and repeats the writes, in order, on its replicas. */
final class SsdbReplication {
    private static final Pattern WRITE =
            Pattern.compile(".*(set|del|incr|decr|clear)|setx|setnx|setbit|expire|(qpush|qpop|qtrim|zpop|zrem).*");

    private final SsdbCommandTable source;
    private final List<SsdbCommandTable> replicas = new ArrayList<>();
    private final Queue<List<String>> undelivered = new ArrayDeque<>();
    private final List<Supplier<String>> followed = new CopyOnWriteArrayList<>();
    private boolean paused;
    private long logged;
    private final AtomicLong delivered = new AtomicLong();

    SsdbReplication(SsdbCommandTable source) {
        this.source = source;
    }

    /** Adds a replica, whose {@code info} then shows how far it has followed this server, at this address. */
    synchronized void add(SsdbReplication replica, String address) {
        replicas.add(replica.source);
        replica.followed.add(() -> "slaveof " + address + "\n    type       : mirror\n    status     : SYNC"
                + "\n    last_seq   : " + delivered.get());
    }

    synchronized void setPaused(boolean paused) {
        this.paused = paused;
        deliver();
    }

    synchronized List<String> run(List<String> request) {
        if (request.get(0).equals("info")) {
            return info();
        }
        List<String> reply = source.run(request);
        if (!replicas.isEmpty()
                && reply.get(0).equals("ok")
                && WRITE.matcher(request.get(0)).matches()) {
            undelivered.add(request);
            logged++;
            deliver();
        }
        return reply;
    }

    /** Only the parts about replication. */
    private List<String> info() {
        List<String> reply = new ArrayList<>(List.of("ok", "ssdb-server", "binlogs", "    max_seq  : " + logged));
        followed.forEach(link -> reply.addAll(List.of("replication", link.get())));
        return reply;
    }

    private void deliver() {
        while (!paused && !undelivered.isEmpty()) {
            List<String> write = undelivered.remove();
            replicas.forEach(replica -> replica.run(write));
            delivered.incrementAndGet();
        }
    }
}
