package dev.connpool.fastdfs.internal.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.fastdfs.internal.transfer.RangeScheduler.Range;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;

class RangeSchedulerTest {
    private static final long MILLI = 1_000_000;
    private static final int SIZE = 3_000_001;

    /** A server that sends so many bytes in each millisecond, until it fails. */
    private record Link(int name, int speed, long failsAt) {}

    private record Outcome(long millis, int ranges, boolean whole) {}

    @Test
    void equalServersFetchOneRangeEach() {
        assertThat(simulate(links(1000, 1000, 1000))).isEqualTo(new Outcome(1001, 3, true));
    }

    @Test
    void aSlowServerKeepsOnlyWhatItCanFinishInTime() {
        // Equal shares would take 10 s.
        assertThat(simulate(links(1000, 1000, 100)).millis()).isLessThan(1600);
    }

    @Test
    void aSilentServerLosesItsWholeRange() {
        Outcome outcome = simulate(links(1000, 1000, 0));
        assertThat(outcome.whole()).isTrue();
        assertThat(outcome.millis()).isLessThan(1700);
    }

    @Test
    void itEndsWhenEveryServerHasFailed() {
        assertThat(simulate(List.of(new Link(0, 1000, 5), new Link(1, 1000, 9))).whole())
                .isFalse();
    }

    @Test
    void theRangesCoverTheFileOnceWhileAnyServerWorks() {
        Random random = new Random(1);
        for (int run = 0; run < 200; run++) {
            List<Link> links = new ArrayList<>(links(1000));
            for (int name = 1 + random.nextInt(5); name > 0; name--) {
                links.add(new Link(name, random.nextInt(4) * random.nextInt(2000), random.nextInt(2000)));
            }
            assertThat(simulate(links).whole()).as("%s", links).isTrue();
        }
    }

    @Test
    void theCrcsOfRangesJoinToThatOfTheWhole() {
        Random random = new Random(2);
        for (int run = 0; run < 200; run++) {
            byte[] bytes = new byte[random.nextInt(1 << random.nextInt(20))];
            random.nextBytes(bytes);
            int cut = random.nextInt(bytes.length + 1);
            assertThat(Crc32s.concat(crc(bytes, 0, cut), crc(bytes, cut, bytes.length), bytes.length - cut))
                    .isEqualTo(crc(bytes, 0, bytes.length));
        }
    }

    @Test
    void crcsJoinPastFourGigabytes() {
        long half = 3L << 30;
        assertThat(Crc32s.concat(12345, 0, 2 * half)).isEqualTo(Crc32s.concat(Crc32s.concat(12345, 0, half), 0, half));
    }

    private static Outcome simulate(List<Link> links) {
        RangeScheduler<Link> scheduler = new RangeScheduler<>(SIZE, links);
        List<Range<Link>> running = new ArrayList<>();
        long millis = 0;
        while (scheduler.isRunning()) {
            running.addAll(scheduler.assign(millis * MILLI));
            millis++;
            for (Range<Link> range : List.copyOf(running)) {
                boolean failed = millis >= range.server().failsAt();
                if (!failed && range.server().speed() > 0) {
                    scheduler.received(range, range.server().speed(), millis * MILLI);
                }
                if (failed || range.remaining() == 0) {
                    scheduler.ended(range, millis * MILLI);
                    running.remove(range);
                }
            }
        }
        long covered = 0;
        for (Range<Link> range : scheduler.ranges()) {
            if (range.start() == covered) {
                covered = range.position();
            }
        }
        return new Outcome(millis, scheduler.ranges().size(), covered == SIZE && scheduler.received() == SIZE);
    }

    private static List<Link> links(int... speeds) {
        return IntStream.range(0, speeds.length)
                .mapToObj(i -> new Link(i, speeds[i], Long.MAX_VALUE))
                .toList();
    }

    private static int crc(byte[] bytes, int from, int to) {
        CRC32 crc = new CRC32();
        crc.update(bytes, from, to - from);
        return (int) crc.getValue();
    }
}
