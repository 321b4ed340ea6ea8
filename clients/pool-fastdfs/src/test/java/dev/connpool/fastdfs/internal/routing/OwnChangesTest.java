package dev.connpool.fastdfs.internal.routing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.routing.OwnChanges.Part;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class OwnChangesTest {
    private static final int MANY = 5 * OwnChanges.CAPACITY;

    private final AtomicLong now = new AtomicLong();
    private final OwnChanges changes = new OwnChanges(now::get);

    @Test
    void olderChangesKeepOnlyTheFactForAtLeastADay() {
        delete(0, MANY);
        assertThat(IntStream.range(0, MANY).filter(i -> find(i).isDelete())).hasSize(OwnChanges.CAPACITY);
        assertThat(changes.find(id(0), Part.METADATA)).isNotNull();
        assertThat(IntStream.range(MANY, 2 * MANY).filter(i -> find(i) != null)).hasSizeLessThan(MANY / 1000);

        now.addAndGet(OwnChanges.LONGEST_LAG.toNanos());
        delete(MANY, MANY + 1);
        assertThat(IntStream.range(0, MANY)).allMatch(i -> find(i) != null);

        now.addAndGet(OwnChanges.LONGEST_LAG.toNanos());
        delete(MANY + 1, MANY + 2);
        assertThat(find(0)).isNull();
    }

    private void delete(int from, int to) {
        IntStream.range(from, to)
                .forEach(i -> changes.record(id(i), Part.CONTENT, Ownership.ORIGINAL, new Evidence.Absence()));
    }

    private OwnChanges.Change find(int number) {
        return changes.find(id(number), Part.CONTENT);
    }

    private static FileId id(int number) {
        return FileId.parse("group1/M00/00/00/fwAAAWVd7l2AcQd1AAAABTYQpoY" + (1_000_000 + number));
    }
}
