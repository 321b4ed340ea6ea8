package dev.connpool.fastdfs.internal.transfer;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Decides which server fetches which range of a file. Each starts with an equal share. One that has finished takes what a
 * failed server left, or else a part of the range that would finish last. It does no I/O and is not thread-safe.
 *
 * @param <S> a server
 */
final class RangeScheduler<S> {
    /** Cutting a range short costs its connection and a new request, which a shorter delay does not repay. */
    private static final long LEAST_DELAY = TimeUnit.MILLISECONDS.toNanos(100);

    private static final int LEAST_DELAY_IN_ROUND_TRIPS = 4;

    private final List<Range<S>> ranges = new ArrayList<>();
    private final Deque<Gap> gaps = new ArrayDeque<>();
    private final Deque<Idle<S>> idle = new ArrayDeque<>();
    private long received;

    RangeScheduler(long size, List<S> servers) {
        for (int i = 0; i < servers.size(); i++) {
            gaps.add(new Gap(size * i / servers.size(), size * (i + 1) / servers.size()));
            idle.add(new Idle<>(servers.get(i), 0, 0));
        }
    }

    /** The ranges to start now. Taking over from another server moves the end of its range. */
    List<Range<S>> assign(long now) {
        List<Range<S>> started = new ArrayList<>();
        for (int left = idle.size(); left > 0; left--) {
            Idle<S> free = idle.removeFirst();
            Gap gap = gaps.isEmpty() ? takeOver(free, now) : gaps.removeFirst();
            if (gap == null) {
                idle.addLast(free);
            } else {
                started.add(new Range<>(free.server(), gap, now));
            }
        }
        ranges.addAll(started);
        return started;
    }

    /** Counts bytes that have arrived, and returns how many of them still belong to the range. */
    int received(Range<S> range, int count, long now) {
        int wanted = (int) Math.min(count, range.remaining());
        if (range.position == range.start) {
            range.roundTrip = now - range.startedAt;
        }
        range.position += wanted;
        range.progressedAt = now;
        received += wanted;
        return wanted;
    }

    /** The server has stopped fetching. Unless it completed the range, it gets no more work, and another gets the rest. */
    void ended(Range<S> range, long now) {
        if (range.remaining() > 0) {
            gaps.add(range.cutAt(range.position));
        } else if (!range.stalled) {
            idle.add(new Idle<>(range.server, range.bytesPerNano(now), range.roundTrip));
        }
        range.ended = true;
    }

    long received() {
        return received;
    }

    /** Whether more bytes can still arrive. */
    boolean isRunning() {
        return ranges.stream().anyMatch(range -> !range.ended && !range.stalled)
                || (!gaps.isEmpty() && !idle.isEmpty());
    }

    /** Every range so far, in the order of the file. */
    List<Range<S>> ranges() {
        return ranges.stream().sorted(Comparator.comparingLong(Range::start)).toList();
    }

    private @Nullable Gap takeOver(Idle<S> free, long now) {
        long patience = Math.max(LEAST_DELAY, LEAST_DELAY_IN_ROUND_TRIPS * free.roundTrip());
        Range<S> last = null;
        double longest = patience;
        for (Range<S> range : ranges) {
            if (range.remaining() == 0 || now - range.startedAt <= patience) {
                continue;
            }
            if (now - range.progressedAt > patience) {
                range.stalled = true;
                return range.cutAt(range.position);
            }
            double timeLeft = range.remaining() / range.bytesPerNano(now);
            if (timeLeft > longest) {
                last = range;
                longest = timeLeft;
            }
        }
        if (last == null) {
            return null;
        }
        // In proportion to their speeds, so that both finish together.
        double share = free.bytesPerNano() / (free.bytesPerNano() + last.bytesPerNano(now));
        long taken = Math.min((long) (last.remaining() * share), last.remaining() - 1);
        return taken == 0 ? null : last.cutAt(last.end - taken);
    }

    /** Bytes that no server is fetching. */
    private record Gap(long start, long end) {}

    private record Idle<S>(S server, double bytesPerNano, long roundTrip) {}

    /** The bytes that one server fetches in one go. */
    static final class Range<S> {
        private final S server;
        private final long start;
        private final long startedAt;
        private long end;
        private long position;
        private long progressedAt;
        private long roundTrip;
        private boolean stalled;
        private boolean ended;

        private Range(S server, Gap gap, long now) {
            this.server = server;
            this.start = gap.start();
            this.end = gap.end();
            this.position = start;
            this.startedAt = now;
            this.progressedAt = now;
        }

        S server() {
            return server;
        }

        long start() {
            return start;
        }

        /** Where the next byte belongs. */
        long position() {
            return position;
        }

        long remaining() {
            return end - position;
        }

        /** Whether its server fell silent, so that all the rest went to another. */
        boolean isStalled() {
            return stalled;
        }

        private double bytesPerNano(long now) {
            return (position - start) / (double) Math.max(1, now - startedAt);
        }

        private Gap cutAt(long newEnd) {
            Gap rest = new Gap(newEnd, end);
            end = newEnd;
            return rest;
        }
    }
}
