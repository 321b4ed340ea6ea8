package dev.connpool.core.internal.client;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.Writer;

/** Stand in front of the four abstract classes of {@code java.io}, of which no proxy can be made. */
final class IoGuards {
    private IoGuards() {}

    @FunctionalInterface
    private interface Action {
        void run() throws Exception;
    }

    static final class Input extends InputStream {
        private final InputStream source;
        private final ResultLease lease;

        Input(InputStream source, ResultLease lease) {
            this.source = source;
            this.lease = lease;
        }

        @Override
        public int read() throws IOException {
            return readOrEnd(lease, source::read);
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
            return length == 0 ? 0 : readOrEnd(lease, () -> source.read(buffer, offset, length));
        }

        @Override
        public long skip(long count) throws IOException {
            return lease.isExhausted() ? 0 : use(lease, () -> source.skip(count));
        }

        @Override
        public int available() throws IOException {
            return lease.isExhausted() ? 0 : use(lease, source::available);
        }

        @Override
        public void close() throws IOException {
            asIo(() -> lease.end(false));
        }
    }

    static final class TextInput extends Reader {
        private final Reader source;
        private final ResultLease lease;

        TextInput(Reader source, ResultLease lease) {
            this.source = source;
            this.lease = lease;
        }

        @Override
        public int read(char[] buffer, int offset, int length) throws IOException {
            return length == 0 ? 0 : readOrEnd(lease, () -> source.read(buffer, offset, length));
        }

        @Override
        public boolean ready() throws IOException {
            return !lease.isExhausted() && use(lease, source::ready);
        }

        @Override
        public void close() throws IOException {
            asIo(() -> lease.end(false));
        }
    }

    static final class Output extends OutputStream {
        private final OutputStream sink;
        private final ResultLease lease;

        Output(OutputStream sink, ResultLease lease) {
            this.sink = sink;
            this.lease = lease;
        }

        @Override
        public void write(int value) throws IOException {
            run(lease, () -> sink.write(value));
        }

        @Override
        public void write(byte[] buffer, int offset, int length) throws IOException {
            run(lease, () -> sink.write(buffer, offset, length));
        }

        @Override
        public void flush() throws IOException {
            flushUnlessEnded(lease, sink::flush);
        }

        @Override
        public void close() throws IOException {
            asIo(() -> lease.end(true));
        }
    }

    static final class TextOutput extends Writer {
        private final Writer sink;
        private final ResultLease lease;

        TextOutput(Writer sink, ResultLease lease) {
            this.sink = sink;
            this.lease = lease;
        }

        @Override
        public void write(char[] buffer, int offset, int length) throws IOException {
            run(lease, () -> sink.write(buffer, offset, length));
        }

        @Override
        public void flush() throws IOException {
            flushUnlessEnded(lease, sink::flush);
        }

        @Override
        public void close() throws IOException {
            asIo(() -> lease.end(true));
        }
    }

    private static int readOrEnd(ResultLease lease, ResultLease.Use<Integer, IOException> read) throws IOException {
        int result = lease.isExhausted() ? -1 : use(lease, read);
        if (result < 0) {
            asIo(() -> lease.endExhausted(true));
        }
        return result;
    }

    /** A wrapper such as BufferedOutputStream flushes on close, even if this stream was closed before it. */
    private static void flushUnlessEnded(ResultLease lease, Action flush) throws IOException {
        if (!lease.hasEnded()) {
            run(lease, flush);
        }
    }

    private static void run(ResultLease lease, Action action) throws IOException {
        use(lease, () -> {
            asIo(action);
            return true;
        });
    }

    private static <R> R use(ResultLease lease, ResultLease.Use<R, IOException> call) throws IOException {
        if (lease.hasEnded()) {
            throw new IOException("Stream closed");
        }
        return lease.use(call);
    }

    /** For actions that are declared to throw Exception, but here throw no checked exception other than IOException. */
    private static void asIo(Action action) throws IOException {
        try {
            action.run();
        } catch (IOException | RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IOException(e);
        }
    }
}
