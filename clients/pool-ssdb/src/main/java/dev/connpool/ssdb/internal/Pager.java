package dev.connpool.ssdb.internal;

import dev.connpool.ssdb.SsdbException;
import dev.connpool.ssdb.internal.protocol.CutReplyException;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;

/**
 * Walks a range page by page. Each page starts after the last row of the one before, as the server
 * sent it, so a codec that loses bytes cannot derail the walk. The server builds a whole page in memory
 * and knows no limit in bytes, so pages start small and grow until they reach about a megabyte.
 */
public final class Pager<T> implements Iterator<T> {
    /** Fetches a page of rows, each a fixed number of blocks. */
    @FunctionalInterface
    public interface Source {
        /** Up to {@code limit} rows that follow {@code last}, which is empty for the first page. Fewer end the walk. */
        List<byte[]> after(List<byte[]> last, int limit);
    }

    /** Decodes a row from its first and last block. */
    @FunctionalInterface
    public interface Decoder<T> {
        /** The row's entry. */
        T decode(byte[] first, byte[] last);
    }

    /** What a row holds. */
    public enum Rows {
        /** A key, which is short. */
        KEYS(1, 128),
        /** A member and a score, which are short. */
        SCORES(2, 128),
        /** A key and a value of any size. */
        VALUES(2, 16);

        private final int width;
        private final int firstPage;

        Rows(int width, int firstPage) {
            this.width = width;
            this.firstPage = firstPage;
        }
    }

    private static final int GROWTH = 64;
    private static final int MAX_PAGE = 16_384;
    private static final long PAGE_BYTES = 1 << 20;

    private final int width;
    private final Source source;
    private final Decoder<T> decoder;
    private List<byte[]> page = List.of();
    private List<byte[]> lastRow = List.of();
    private int position;
    private int pageSize;
    private long wanted = Long.MAX_VALUE;

    /** A walk that has fetched nothing yet. */
    public Pager(Rows rows, Source source, Decoder<T> decoder) {
        this.width = rows.width;
        this.pageSize = rows.firstPage;
        this.source = source;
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
        while (position == page.size() && wanted > 0) {
            fetch();
        }
        return position < page.size();
    }

    @Override
    public T next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        position += width;
        return decoder.decode(page.get(position - width), page.get(position - 1));
    }

    private void fetch() {
        int limit = (int) Math.min(pageSize, wanted);
        try {
            page = source.after(lastRow, limit);
        } catch (SsdbException e) {
            if (limit == 1 || !(e.getCause() instanceof CutReplyException)) {
                throw e;
            }
            // The values here are far larger than the earlier ones. The caller's loop fetches again.
            pageSize = 1;
            return;
        }
        position = 0;
        wanted = page.size() < limit * width ? 0 : wanted - limit;
        if (wanted > 0) {
            // The key is copied, since the caller may get the same array and change it.
            lastRow = List.of(page.get(page.size() - width).clone(), page.get(page.size() - 1));
            long bytes = 1;
            for (byte[] block : page) {
                bytes += block.length;
            }
            long fitting = Math.max(1, limit * PAGE_BYTES / bytes);
            pageSize = (int) Math.min(fitting, Math.min(MAX_PAGE, limit * GROWTH));
        }
    }
}
