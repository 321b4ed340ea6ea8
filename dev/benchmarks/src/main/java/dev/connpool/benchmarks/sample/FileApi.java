package dev.connpool.benchmarks.sample;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;

/** A blocking client for the sample's HTTP API. It keeps connections alive, and streams both ways. */
public final class FileApi {
    static final String BOUNDARY = "----ConnPoolBenchmarkBoundary7MA4YWxkTrZu0gW";
    static final byte[] OPENING = ("--" + BOUNDARY
                    + "\r\nContent-Disposition: form-data; name=\"file\"; filename=\"sample.bin\"\r\n\r\n")
            .getBytes(UTF_8);
    static final byte[] CLOSING = ("\r\n--" + BOUNDARY + "--\r\n").getBytes(UTF_8);

    private static final int TIMEOUT_MILLIS = 60_000;
    private static final int BUFFER_BYTES = 64 * 1024;

    static {
        // The default of 5 would make most threads connect for each request.
        System.setProperty("http.maxConnections", "64");
    }

    private final int port;

    /** A reply other than the one that means success. */
    public static final class Refused extends IOException {
        private final int status;

        Refused(int status, String body) {
            super(status + " " + body);
            this.status = status;
        }

        /** The HTTP status. */
        public int status() {
            return status;
        }
    }

    FileApi(int port) {
        this.port = port;
    }

    /** Stores a file that is the block, repeated, and returns its id. */
    public String upload(byte[] block, int repeats) throws IOException {
        HttpURLConnection call = open("POST", "/files");
        call.setRequestProperty("Content-Type", "multipart/form-data; boundary=" + BOUNDARY);
        call.setFixedLengthStreamingMode(OPENING.length + (long) block.length * repeats + CLOSING.length);
        call.setDoOutput(true);
        try (OutputStream body = call.getOutputStream()) {
            body.write(OPENING);
            for (int i = 0; i < repeats; i++) {
                body.write(block);
            }
            body.write(CLOSING);
        }
        finish(call, 201, OutputStream.nullOutputStream());
        return call.getHeaderField("Location").substring("/files/".length());
    }

    /** Writes the file to the target, and returns its size. */
    public long download(String id, OutputStream target) throws IOException {
        return get("/files/" + id, target);
    }

    /** Writes the file from this offset on. */
    public void downloadFrom(String id, long offset, OutputStream target) throws IOException {
        HttpURLConnection call = open("GET", "/files/" + id);
        call.setRequestProperty("Range", "bytes=" + offset + "-");
        finish(call, 206, target);
    }

    /** Removes the file. */
    public void delete(String id) throws IOException {
        finish(open("DELETE", "/files/" + id), 204, OutputStream.nullOutputStream());
    }

    long get(String path, OutputStream target) throws IOException {
        return finish(open("GET", path), 200, target);
    }

    boolean isUp() {
        try {
            get("/actuator/health", OutputStream.nullOutputStream());
            return true;
        } catch (IOException notYet) {
            return false;
        }
    }

    /** Copies up to this many bytes, and returns how many there were. */
    static long copy(InputStream source, OutputStream target, long limit) throws IOException {
        byte[] buffer = new byte[(int) Math.min(limit, BUFFER_BYTES)];
        long total = 0;
        for (int count; total < limit && (count = source.read(buffer)) >= 0; total += count) {
            target.write(buffer, 0, count);
        }
        return total;
    }

    private HttpURLConnection open(String method, String path) throws IOException {
        var call = (HttpURLConnection)
                URI.create("http://127.0.0.1:" + port + path).toURL().openConnection(Proxy.NO_PROXY);
        call.setRequestMethod(method);
        call.setConnectTimeout(TIMEOUT_MILLIS);
        call.setReadTimeout(TIMEOUT_MILLIS);
        return call;
    }

    private static long finish(HttpURLConnection call, int expected, OutputStream target) throws IOException {
        int status = call.getResponseCode();
        if (status != expected) {
            try (InputStream problem = call.getErrorStream()) {
                throw new Refused(status, problem == null ? "" : new String(problem.readAllBytes(), UTF_8));
            }
        }
        try (InputStream body = call.getInputStream()) {
            long promised = call.getContentLengthLong();
            long size = copy(body, target, promised < 0 ? Long.MAX_VALUE : promised);
            if (size < promised) {
                throw new EOFException("The reply broke off after " + size + " of " + promised + " bytes");
            }
            return size;
        }
    }
}
