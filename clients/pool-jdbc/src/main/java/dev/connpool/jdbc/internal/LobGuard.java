package dev.connpool.jdbc.internal;

import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.FilterReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.Writer;
import java.sql.SQLException;

/**
 * The guard of a {@code Blob} or {@code Clob} that lives on the server, and of its streams. The driver knows such an
 * object by a descriptor, whose number the next borrower's first large object gets again.
 *
 * @param <D> the JDBC interface
 */
abstract class LobGuard<D> {
    final D delegate;
    final BorrowGuard connection;

    LobGuard(D delegate, BorrowGuard connection) {
        this.delegate = delegate;
        this.connection = connection;
    }

    final void beforeCall() throws SQLException {
        connection.beforeCall();
    }

    final void failed(Throwable failure) {
        connection.failed(failure);
    }

    private void beforeStreamCall() throws IOException {
        try {
            beforeCall();
        } catch (SQLException returned) {
            throw new IOException(returned.getMessage(), returned);
        }
    }

    /** Closing a stream needs the connection too. After the return, the end of the transaction has closed it. */
    final InputStream guard(InputStream stream) {
        return new FilterInputStream(stream) {
            @Override
            public int read() throws IOException {
                beforeStreamCall();
                return in.read();
            }

            @Override
            public int read(byte[] bytes, int start, int length) throws IOException {
                beforeStreamCall();
                return in.read(bytes, start, length);
            }

            @Override
            public long skip(long count) throws IOException {
                beforeStreamCall();
                return in.skip(count);
            }

            @Override
            public synchronized void reset() throws IOException {
                beforeStreamCall();
                in.reset();
            }

            @Override
            public void close() throws IOException {
                if (!connection.returned) {
                    in.close();
                }
            }
        };
    }

    final Reader guard(Reader reader) {
        return new FilterReader(reader) {
            @Override
            public int read() throws IOException {
                beforeStreamCall();
                return in.read();
            }

            @Override
            public int read(char[] text, int start, int length) throws IOException {
                beforeStreamCall();
                return in.read(text, start, length);
            }

            @Override
            public long skip(long count) throws IOException {
                beforeStreamCall();
                return in.skip(count);
            }

            @Override
            public void close() throws IOException {
                if (!connection.returned) {
                    in.close();
                }
            }
        };
    }

    /** A first close after the return fails, since what the stream has buffered is lost. */
    final OutputStream guard(OutputStream stream) {
        return new FilterOutputStream(stream) {
            private boolean closed;

            @Override
            public void write(int value) throws IOException {
                beforeStreamCall();
                out.write(value);
            }

            @Override
            public void write(byte[] bytes, int start, int length) throws IOException {
                beforeStreamCall();
                out.write(bytes, start, length);
            }

            @Override
            public void flush() throws IOException {
                beforeStreamCall();
                out.flush();
            }

            @Override
            public void close() throws IOException {
                if (!closed) {
                    closed = true;
                    beforeStreamCall();
                    out.close();
                }
            }
        };
    }

    /** As {@link #guard(OutputStream)}. */
    final Writer guard(Writer writer) {
        return new Writer() {
            private boolean closed;

            @Override
            public void write(char[] text, int start, int length) throws IOException {
                beforeStreamCall();
                writer.write(text, start, length);
            }

            @Override
            public void flush() throws IOException {
                beforeStreamCall();
                writer.flush();
            }

            @Override
            public void close() throws IOException {
                if (!closed) {
                    closed = true;
                    beforeStreamCall();
                    writer.close();
                }
            }
        };
    }
}
