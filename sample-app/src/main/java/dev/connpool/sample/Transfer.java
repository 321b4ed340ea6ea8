package dev.connpool.sample;

import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Streams a file into a response, so that a failure on the way can never pass for a complete file. */
final class Transfer {
    private static final Logger LOG = LoggerFactory.getLogger(Transfer.class);
    static final int BUFFER_BYTES = 64 * 1024;

    private Transfer() {}

    /** The headers are written once the first bytes are here, so that an early failure still gets its own status. */
    static void copy(InputStream content, HttpServletResponse response, Runnable headers) throws IOException {
        byte[] buffer = new byte[BUFFER_BYTES];
        int count = content.read(buffer);
        headers.run();
        OutputStream out = response.getOutputStream();
        while (count >= 0) {
            out.write(buffer, 0, count);
            try {
                count = content.read(buffer);
            } catch (IOException e) {
                LOG.warn("Broke off a download: {}", e.getMessage());
                // On an exception Tomcat drops the connection, but first appends its error page if the stream is open.
                out.flush();
                out.close();
                throw new BrokenOff();
            }
        }
    }

    /** It has no cause, or Spring would handle that and leave the caller waiting on an open connection. */
    private static final class BrokenOff extends RuntimeException {
        BrokenOff() {
            super("The download is incomplete", null, false, false);
        }
    }
}
