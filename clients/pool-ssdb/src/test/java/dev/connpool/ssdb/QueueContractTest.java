package dev.connpool.ssdb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class QueueContractTest extends ContractServer {
    private final String queue = key("q");

    @Test
    void anEmptyQueueGivesMisses() {
        assertThat(ssdb.qpopFront(queue)).isEmpty();
        assertThat(ssdb.qpopBack(queue)).isEmpty();
        assertThat(ssdb.qpopFront(queue, 1)).isEmpty();
        assertThat(ssdb.qpopBack(queue, 2)).isEmpty();
        assertThat(ssdb.qfront(queue)).isEmpty();
        assertThat(ssdb.qback(queue)).isEmpty();
        assertThat(ssdb.qget(queue, 0)).isEmpty();
        assertThat(ssdb.qslice(queue, -3, -1)).isEmpty();
        assertThat(ssdb.qsize(queue)).isZero();
    }

    @Test
    void pushesAndPopsAtBothEnds() {
        assertThat(ssdb.qpushBack(queue, "d")).isOne();
        assertThat(ssdb.qpushFront(queue, "c")).isEqualTo(2);
        assertThat(ssdb.qpushFrontAll(queue, List.of("b", "a"))).isEqualTo(4);
        assertThat(ssdb.qpushBackAll(queue, List.of("e", ""))).isEqualTo(6);
        assertThat(ssdb.qpushBackAll(queue, List.of())).isEqualTo(6);
        assertThat(ssdb.qfront(queue)).hasValue("a");
        assertThat(ssdb.qback(queue)).hasValue("");
        assertThat(ssdb.qpopFront(queue)).hasValue("a");
        assertThat(ssdb.qpopBack(queue)).hasValue("");
        assertThat(ssdb.qpopFront(queue, 0)).isEmpty();
        assertThat(ssdb.qpopFront(queue, 1)).containsExactly("b");
        assertThat(ssdb.qpopBack(queue, 9)).containsExactly("e", "d", "c");
    }

    @Test
    void readsAndWritesByIndex() {
        ssdb.qpushBackAll(queue, List.of("a", "b", "c", "d"));
        ssdb.qset(queue, -1, "z");
        assertThat(ssdb.qget(queue, 1)).hasValue("b");
        assertThat(ssdb.qget(queue, 3)).hasValue("z");
        assertThat(ssdb.qget(queue, -5)).isEmpty();
        assertThatThrownBy(() -> ssdb.qset(queue, 4, "x")).hasMessageContaining("index out of range");
    }

    @Test
    void readsRangesAsFarAsTheQueueGoes() {
        ssdb.qpushBackAll(queue, List.of("a", "b", "c", "d"));
        assertThat(ssdb.qrange(queue, 1, 2)).containsExactly("b", "c");
        assertThat(ssdb.qrange(queue, 3, 9)).containsExactly("d");
        assertThat(ssdb.qrange(queue, 0, 0)).isEmpty();
        assertThat(ssdb.qslice(queue, 1, -2)).containsExactly("b", "c");
        assertThat(ssdb.qslice(queue, 2, 1)).isEmpty();
        assertThat(ssdb.qslice(queue, -10, -1)).containsExactly("a", "b", "c", "d");
        assertThat(ssdb.qslice(queue, -10, -9)).isEmpty();
    }

    @Test
    void trimsAndClears() {
        ssdb.qpushBackAll(queue, List.of("a", "b", "c", "d", "e"));
        assertThat(ssdb.qtrimFront(queue, 2)).isEqualTo(2);
        assertThat(ssdb.qtrimBack(queue, 1)).isOne();
        assertThat(ssdb.qslice(queue, 0, -1)).containsExactly("c", "d");
        assertThat(ssdb.qclear(queue)).isEqualTo(2);
        assertThat(ssdb.qtrimBack(queue, 1)).isZero();
    }

    @Test
    void scansNames() {
        ssdb.qpushBack(queue, "a");
        ssdb.bytes().qpushBack(key("r"), new byte[] {0});
        assertThat(ssdb.qlist(prefix, key("z"))).containsExactly(queue, key("r"));
        assertThat(ssdb.qrlist(key("z"), prefix)).containsExactly(key("r"), queue);
    }
}
