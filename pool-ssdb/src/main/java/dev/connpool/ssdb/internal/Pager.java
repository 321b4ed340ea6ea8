package dev.connpool.ssdb.internal;

import dev.connpool.ssdb.SsdbException;
import dev.connpool.ssdb.internal.protocol.CutReplyException;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.Function;

/**
 * Walks a range page by page. Each page starts after the last row of the one before, as the server
 * sent it, so a codec that loses bytes cannot derail the walk. Pages start small and grow until they
 * reach about a megabyte, so that neither tiny nor huge values need tuning.
 */
public final class Pager<T> implements Iterator<T> {
    /** Fetches a page of rows, each a fixed number of blocks. */
    @FunctionalInterface
    public interface Source {
        /** Up to {@code limit} rows that follow {@code last}, which is empty for the first page. */
        List<byte[]> after(List<byte[]> last, int limit);
    }

    /** What to do with a row, where the server sends more than was meant. */
    public enum Action {
        KEEP,
        SKIP,
        STOP
    }

    private static final int FIRST_PAGE = 16;
    private static final int GROWTH = 64;
    private static final int MAX_PAGE = 4096;
    private static final long PAGE_BYTES = 1 << 20;

    private final int width;
    private final Source source;
    private final Function<List<byte[]>, Action> filter;
    private final Function<List<byte[]>, T> decoder;
    private List<byte[]> page = List.of();
    private int position;
    private int pageSize = FIRST_PAGE;
    private long wanted = Long.MAX_VALUE;
    private boolean lastPage;

    /** Rows have {@code width} blocks. */
    public Pager(int width, Source source, Function<List<byte[]>, Action> filter, Function<List<byte[]>, T> decoder) {
        this.width = width;
        this.source = source;
        this.filter = filter;
        this.decoder = decoder;
    }

    /** Fetches no more than this many rows. */
    public Pager<T> limitedTo(int limit) {
        wanted = limit;
        pageSize = MAX_PAGE;
        return this;
    }

    @Override
    public boolean hasNext() {
        while (wanted > 0 && (position < page.size() || !lastPage)) {
            if (position == page.size()) {
                fetch();
                continue;
            }
            Action action = filter.apply(row(position));
            if (action != Action.SKIP) {
                return action == Action.KEEP;
            }
            position += width;
        }
        return false;
    }

    @Override
    public T next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        wanted--;
        position += width;
        return decoder.apply(row(position - width));
    }

    private void fetch() {
        int limit = (int) Math.min(pageSize, wanted);
        try {
            page = source.after(page.isEmpty() ? page : row(page.size() - width), limit);
        } catch (SsdbException e) {
            if (limit == 1 || !(e.getCause() instanceof CutReplyException)) {
                throw e;
            }
            // The values here are far larger than the earlier ones. The caller's loop fetches again.
            pageSize = 1;
            return;
        }
        position = 0;
        int rows = page.size() / width;
        lastPage = rows < limit;
        long bytes = 1;
        for (byte[] block : page) {
            bytes += block.length;
        }
        long fitting = Math.max(1, rows * PAGE_BYTES / bytes);
        pageSize = (int) Math.min(fitting, Math.min(MAX_PAGE, limit * GROWTH));
    }

    private List<byte[]> row(int start) {
        return page.subList(start, start + width);
    }
}
