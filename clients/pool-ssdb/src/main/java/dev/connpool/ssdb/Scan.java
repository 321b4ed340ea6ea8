package dev.connpool.ssdb;

import dev.connpool.ssdb.internal.Pager;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/**
 * A range of any size, fetched a page at a time as it is read. No connection is held between pages,
 * so there is nothing to close, and the loop's body may use the client. Each iteration starts
 * afresh. It is no snapshot, but an entry that stays in place throughout is seen exactly once.
 *
 * @param <T> the type of the entries
 */
public final class Scan<T> implements Iterable<T> {
    private final Supplier<Pager<T>> pagers;

    Scan(Supplier<Pager<T>> pagers) {
        this.pagers = pagers;
    }

    @Override
    public Iterator<T> iterator() {
        return pagers.get();
    }

    /** The entries as a lazy stream. */
    public Stream<T> stream() {
        return StreamSupport.stream(Spliterators.spliteratorUnknownSize(iterator(), Spliterator.ORDERED), false);
    }

    /** The first {@code limit} entries, or all if there are fewer; no more than that are fetched. */
    public List<T> first(int limit) {
        if (limit < 0) {
            throw new IllegalArgumentException("limit cannot be negative, but is " + limit);
        }
        return new Scan<>(() -> pagers.get().limitedTo(limit)).stream().toList();
    }
}
