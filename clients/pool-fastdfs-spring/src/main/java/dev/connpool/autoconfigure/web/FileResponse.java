package dev.connpool.autoconfigure.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.spring.FastDfsResource;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.support.ResourceRegion;
import org.springframework.http.ContentDisposition;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpRange;
import org.springframework.http.HttpRequest;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.MediaTypeFactory;
import org.springframework.util.MimeType;
import org.springframework.util.MimeTypeUtils;

/**
 * The HTTP response for a {@link FastDfsResource}, the same in MVC and WebFlux. Spring's own writers do not suit a
 * remote file: they read it from its start for a range, all of it for HEAD, and label it with whatever type the
 * browser accepts first, which is HTML.
 *
 * <p>Call {@link #prepare}, then {@link #writeHeaders}, then {@link #nextChunk} until it gives null. The response is
 * left alone until the first bytes are here, so that an early failure can still get its own status.
 */
final class FileResponse implements Closeable {
    /** Types that a browser shows without running a script of the file's on this site. */
    private static final Set<String> PASSIVE_TYPES = Set.of("application/pdf", "text/plain");

    private static final Set<String> PASSIVE_FAMILIES = Set.of("image", "audio", "video");

    /**
     * Times count in seconds, so a slave that is stored anew can get the time of the one before it. A time is therefore
     * given out only once it is past, with room for the storage's clock to differ from ours.
     */
    private static final Duration AGE_OF_A_RELIABLE_TIME = Duration.ofMinutes(1);

    private final FastDfsResource file;
    private final HttpRequest request;
    private final HttpHeaders response;
    private final @Nullable MediaType chosenType;
    private final HttpHeaders added = new HttpHeaders();
    private final FileBody body;
    private HttpStatusCode status;

    /**
     * @param response the headers so far, which hold those that the controller has set
     * @param producedType the type from the mapping's {@code produces}, if it has one
     */
    FileResponse(
            FastDfsResource file,
            HttpRequest request,
            HttpStatusCode status,
            HttpHeaders response,
            @Nullable MediaType producedType) {
        this.file = file;
        this.request = request;
        this.status = status;
        this.response = response;
        MediaType type = response.getContentType() != null ? response.getContentType() : producedType;
        this.chosenType = type != null && type.isConcrete() ? type : null;
        this.body = new FileBody(file);
    }

    /** Decides the response and fetches its first bytes. It blocks. */
    void prepare() throws IOException {
        try {
            decide();
        } catch (IOException e) {
            // Exception handlers are written for the client's exceptions, which its streams have to wrap.
            if (e.getCause() instanceof RuntimeException failure) {
                throw failure;
            }
            throw e;
        }
    }

    HttpStatusCode status() {
        return status;
    }

    void writeHeaders() {
        response.set(HttpHeaders.ACCEPT_RANGES, "bytes");
        boolean refused = status.isSameCodeAs(HttpStatus.PRECONDITION_FAILED)
                || status.isSameCodeAs(HttpStatus.REQUESTED_RANGE_NOT_SATISFIABLE);
        if (refused || file.isMetadataUnavailable()) {
            // A cache would keep the refusal, or the makeshift name and type, in place of the real response.
            response.setCacheControl("no-store");
        }
        added.forEach((name, values) -> response.set(name, values.get(0)));
    }

    /** As {@link FileBody#nextChunk}. It blocks. */
    byte @Nullable [] nextChunk(byte @Nullable [] spare) throws IOException {
        return body.nextChunk(spare);
    }

    @Override
    public void close() throws IOException {
        body.close();
    }

    private void decide() throws IOException {
        boolean head = request.getMethod().equals(HttpMethod.HEAD);
        boolean plainRead = status.isSameCodeAs(HttpStatus.OK)
                && (head || request.getMethod().equals(HttpMethod.GET));
        Validators validators = plainRead ? validators() : Validators.NONE;
        if (plainRead && validators.failsPrecondition(request.getHeaders(), file::lastModified) && file.exists()) {
            status = HttpStatus.PRECONDITION_FAILED;
            added.setContentLength(0);
            return;
        }
        if (validators.saysNotModified(request.getHeaders()) && file.exists()) {
            status = HttpStatus.NOT_MODIFIED;
            return;
        }
        boolean partial = plainRead && !head && validators.allowsRange(request.getHeaders());
        List<HttpRange> ranges = partial ? ranges() : List.of();
        List<ResourceRegion> regions = ranges.stream()
                .filter(range -> range.getRangeStart(file.contentLength()) <= range.getRangeEnd(file.contentLength()))
                .map(range -> range.toResourceRegion(file))
                .toList();
        if (regions.isEmpty() && !ranges.isEmpty()) {
            status = HttpStatus.REQUESTED_RANGE_NOT_SATISFIABLE;
            added.set(HttpHeaders.CONTENT_RANGE, "bytes */" + file.contentLength());
            added.setContentLength(0);
            return;
        }
        // Before the body takes its connection, so that no response holds one while it waits for another.
        MediaType type = describe();
        if (head) {
            added.setContentLength(file.contentLength());
            return;
        }
        // Overlapping ranges could make a short request fetch the file a hundred times.
        if (regions.isEmpty()
                || regions.stream().mapToLong(ResourceRegion::getCount).sum() > file.contentLength()) {
            body.addWholeFile();
        } else {
            addRegions(regions, type);
        }
        added.setContentLength(body.length());
        body.fetchAhead();
    }

    /** The controller's validators if it has set any, and otherwise the file's own. */
    private Validators validators() {
        Validators given = Validators.of(response);
        if (!given.equals(Validators.NONE)) {
            return given;
        }
        FileId id = file.getId();
        // An appender file gets neither, since it is expected to change.
        if (id.kind() == FileId.Kind.ORDINARY) {
            added.setETag("\"" + id + "\"");
            added.setLastModified(file.lastModified());
        } else if (id.kind() != FileId.Kind.APPENDER
                && System.currentTimeMillis() - file.lastModified() > AGE_OF_A_RELIABLE_TIME.toMillis()) {
            added.setLastModified(file.lastModified());
        }
        return Validators.of(added);
    }

    /** HTTP has a server ignore a range that it does not understand. */
    private List<HttpRange> ranges() {
        try {
            return request.getHeaders().getRange();
        } catch (IllegalArgumentException malformed) {
            return List.of();
        }
    }

    /** Adds the file's type and, unless the controller has, its name. Returns the type. */
    private MediaType describe() {
        MediaType type = chosenType != null ? chosenType : storedType();
        if (response.getFirst(HttpHeaders.CONTENT_DISPOSITION) == null) {
            // Whoever uploaded the file chose its type, so only the controller can have it shown as a page.
            var disposition = chosenType != null || isPassive(type)
                    ? ContentDisposition.inline()
                    : ContentDisposition.attachment();
            added.setContentDisposition(
                    disposition.filename(file.getFilename(), UTF_8).build());
        }
        added.setContentType(type);
        added.set("X-Content-Type-Options", "nosniff");
        return type;
    }

    private MediaType storedType() {
        MimeType stored = file.getContentType();
        return stored != null && !stored.equalsTypeAndSubtype(MediaType.APPLICATION_OCTET_STREAM)
                ? MediaType.asMediaType(stored)
                : MediaTypeFactory.getMediaType(file.getFilename()).orElse(MediaType.APPLICATION_OCTET_STREAM);
    }

    private static boolean isPassive(MediaType type) {
        // XML, such as SVG, can hold scripts.
        return PASSIVE_TYPES.contains(type.getType() + "/" + type.getSubtype())
                || (PASSIVE_FAMILIES.contains(type.getType())
                        && !type.getSubtype().endsWith("xml"));
    }

    private void addRegions(List<ResourceRegion> regions, MediaType type) {
        status = HttpStatus.PARTIAL_CONTENT;
        if (regions.size() == 1) {
            added.set(HttpHeaders.CONTENT_RANGE, contentRange(regions.get(0)));
            body.addRange(regions.get(0).getPosition(), regions.get(0).getCount());
            return;
        }
        String boundary = MimeTypeUtils.generateMultipartBoundaryString();
        added.set(HttpHeaders.CONTENT_TYPE, "multipart/byteranges; boundary=" + boundary);
        for (ResourceRegion region : regions) {
            body.addText("\r\n--" + boundary + "\r\nContent-Type: " + type + "\r\nContent-Range: "
                    + contentRange(region) + "\r\n\r\n");
            body.addRange(region.getPosition(), region.getCount());
        }
        body.addText("\r\n--" + boundary + "--\r\n");
    }

    private String contentRange(ResourceRegion region) {
        long last = region.getPosition() + region.getCount() - 1;
        return "bytes " + region.getPosition() + "-" + last + "/" + file.contentLength();
    }
}
