package dev.connpool.sample;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.Resource;
import org.springframework.http.CacheControl;
import org.springframework.http.ContentDisposition;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RequestPart;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.server.ResponseStatusException;

/** The HTTP API for files. Ranges, HEAD, 304 and the status of each failure come with the starter. */
@RestController
final class FileController {
    private static final String DOWNLOADED = FileController.class.getName() + ".downloaded";

    private final FileStore store;
    private final Uploads uploads;
    private final Catalog catalog;

    FileController(FileStore store, Uploads uploads, Catalog catalog) {
        this.store = store;
        this.uploads = uploads;
        this.catalog = catalog;
    }

    @PostMapping(path = "/files", consumes = MediaType.MULTIPART_FORM_DATA_VALUE)
    ResponseEntity<StoredFile> upload(
            @RequestPart("file") List<MultipartFile> parts,
            @RequestHeader(name = "Idempotency-Key", required = false) @Nullable String key,
            @RequestParam(defaultValue = "false") boolean unlessStored)
            throws IOException {
        if (parts.size() != 1) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "Send one file a request, in the field 'file'.");
        }
        // The header's specification puts the key in quotes, and most senders do not.
        Uploads.Result result = uploads.save(parts.get(0), key == null ? null : key.replace("\"", ""), unlessStored);
        // JSON whatever the caller accepts: a 406 now would lose the id of a stored file.
        return ResponseEntity.status(result.isNew() ? HttpStatus.CREATED : HttpStatus.OK)
                .location(URI.create("/files/" + result.file().id()))
                .contentType(MediaType.APPLICATION_JSON)
                .body(result.file());
    }

    @GetMapping("/uploads/{key}")
    ResponseEntity<StoredFile> outcome(@PathVariable String key) throws IOException {
        return storedOrNothing(uploads.outcome(key));
    }

    @PostMapping("/uploads/{key}/cancel")
    ResponseEntity<StoredFile> cancel(@PathVariable String key) throws IOException {
        return storedOrNothing(uploads.cancel(key));
    }

    private static ResponseEntity<StoredFile> storedOrNothing(Optional<StoredFile> file) {
        return ResponseEntity.status(file.isPresent() ? HttpStatus.OK : HttpStatus.NO_CONTENT)
                .cacheControl(CacheControl.noStore())
                .body(file.orElse(null));
    }

    @GetMapping("/files/{*id}")
    ResponseEntity<Resource> download(@PathVariable FileId id, HttpServletRequest request) {
        request.setAttribute(DOWNLOADED, id);
        // Always an attachment of no particular type, so that no upload can run as a page or a script of this site.
        ContentDisposition attachment =
                ContentDisposition.attachment().filename(store.name(id), UTF_8).build();
        return ResponseEntity.ok()
                .contentType(MediaType.APPLICATION_OCTET_STREAM)
                .cacheControl(CacheControl.noCache())
                .headers(headers -> headers.setContentDisposition(attachment))
                .body(store.content(id));
    }

    /** A file that was deleted elsewhere leaves the list. The starter then answers 404. */
    @ExceptionHandler
    void unlist(FastDfsException.NotFound gone, HttpServletRequest request) throws IOException {
        if (request.getAttribute(DOWNLOADED) instanceof FileId id) {
            catalog.remove(id);
        }
        throw gone;
    }

    @GetMapping("/thumbnails/{*id}")
    ResponseEntity<Resource> thumbnail(@PathVariable FileId id) {
        return ResponseEntity.ok()
                .contentType(MediaType.IMAGE_PNG)
                .cacheControl(CacheControl.maxAge(Duration.ofDays(1)).cachePrivate())
                .body(store.thumbnail(id));
    }

    @DeleteMapping("/files/{*id}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void delete(@PathVariable FileId id) throws IOException {
        store.delete(id);
    }
}
