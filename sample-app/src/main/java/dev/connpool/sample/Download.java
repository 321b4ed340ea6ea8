package dev.connpool.sample;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.connpool.fastdfs.FileId;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.InputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ContentDisposition;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRange;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.web.ErrorResponseException;

/**
 * Which bytes of a file a request asks for, and the headers that go with them. Spring's own range support would fetch
 * the file from its start and skip; here the storage does the seeking.
 */
final class Download {
    private final FileId id;
    private final StoredFile file;
    private final boolean partial;
    private final long first;
    private final long length;

    Download(FileId id, StoredFile file, HttpServletRequest request) {
        this.id = id;
        this.file = file;
        String ifRange = request.getHeader(HttpHeaders.IF_RANGE);
        HttpRange range = ifRange == null || ifRange.equals(entityTag(id)) ? singleRange(request) : null;
        this.partial = range != null;
        this.first = range == null ? 0 : range.getRangeStart(file.size());
        this.length = range == null ? file.size() : range.getRangeEnd(file.size()) - first + 1;
        if (partial && length <= 0) {
            var refusal = new ErrorResponseException(HttpStatus.REQUESTED_RANGE_NOT_SATISFIABLE);
            refusal.setDetail("The file has " + file.size() + " bytes.");
            refusal.getHeaders().set(HttpHeaders.CONTENT_RANGE, "bytes */" + file.size());
            throw refusal;
        }
    }

    InputStream open(FileStore store) {
        // A whole file is checked against its CRC. An appender file may have grown since its size was read.
        boolean whole = length == file.size() && id.kind() != FileId.Kind.APPENDER;
        return whole ? store.open(id) : length == 0 ? InputStream.nullInputStream() : store.open(id, first, length);
    }

    void writeHeaders(HttpServletResponse response) {
        // Always an attachment of no particular type, so that no upload can run as a page of this site.
        response.setContentType(MediaType.APPLICATION_OCTET_STREAM_VALUE);
        response.setHeader(
                HttpHeaders.CONTENT_DISPOSITION,
                ContentDisposition.attachment()
                        .filename(file.name(), UTF_8)
                        .build()
                        .toString());
        response.setContentLengthLong(length);
        response.setHeader(HttpHeaders.ACCEPT_RANGES, "bytes");
        response.setHeader(HttpHeaders.ETAG, entityTag(id));
        if (partial) {
            response.setStatus(HttpStatus.PARTIAL_CONTENT.value());
            response.setHeader(
                    HttpHeaders.CONTENT_RANGE, "bytes " + first + "-" + (first + length - 1) + "/" + file.size());
        }
    }

    /** An ordinary file never changes, so its id is a strong validator. */
    private static @Nullable String entityTag(FileId id) {
        return id.kind() == FileId.Kind.ORDINARY ? "\"" + id + "\"" : null;
    }

    /** HTTP lets a server answer a malformed or a multiple range with the whole file. */
    private static @Nullable HttpRange singleRange(HttpServletRequest request) {
        try {
            List<HttpRange> ranges = HttpRange.parseRanges(request.getHeader(HttpHeaders.RANGE));
            return ranges.size() == 1 ? ranges.get(0) : null;
        } catch (IllegalArgumentException malformed) {
            return null;
        }
    }
}
