package dev.connpool.test;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.regex.Pattern;

/** Runs the commands of an embedded SSDB server's clients, and repeats the writes, in order, on its replicas. */
final class SsdbReplication {
    private static final Pattern WRITE =
            Pattern.compile(".*(set|del|incr|decr|clear)|setx|setnx|setbit|expire|(qpush|qpop|qtrim|zpop|zrem).*");

    private final SsdbCommandTable source;
    private final List<SsdbCommandTable> replicas = new ArrayList<>();
    private final Queue<List<String>> undelivered = new ArrayDeque<>();
    private boolean paused;

    SsdbReplication(SsdbCommandTable source) {
        this.source = source;
    }

    synchronized void add(SsdbCommandTable replica) {
        replicas.add(replica);
    }

    synchronized void setPaused(boolean paused) {
        this.paused = paused;
        deliver();
    }

    synchronized List<String> run(List<String> request) {
        List<String> reply = source.run(request);
        if (!replicas.isEmpty()
                && reply.get(0).equals("ok")
                && WRITE.matcher(request.get(0)).matches()) {
            undelivered.add(request);
            deliver();
        }
        return reply;
    }

    private void deliver() {
        while (!paused && !undelivered.isEmpty()) {
            List<String> write = undelivered.remove();
            replicas.forEach(replica -> replica.run(write));
        }
    }
}
