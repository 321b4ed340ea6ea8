package dev.connpool.sample;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.connpool.fastdfs.FileId;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import org.springframework.core.io.Resource;
import org.springframework.http.CacheControl;
import org.springframework.http.ContentDisposition;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestPart;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.server.ResponseStatusException;

/** The HTTP API for files. Ranges, HEAD, 304 and the status of each failure come with the starter. */
@RestController
final class FileController {
    private final FileStore store;

    FileController(FileStore store) {
        this.store = store;
    }

    @PostMapping(path = "/files", consumes = MediaType.MULTIPART_FORM_DATA_VALUE)
    ResponseEntity<StoredFile> upload(@RequestPart("file") List<MultipartFile> parts) throws IOException {
        if (parts.size() != 1) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "Send one file a request, in the field 'file'.");
        }
        StoredFile file = store.save(parts.get(0));
        // JSON whatever the caller accepts: a 406 now would lose the id of a stored file.
        return ResponseEntity.created(URI.create("/files/" + file.id()))
                .contentType(MediaType.APPLICATION_JSON)
                .body(file);
    }

    @GetMapping("/files/{*id}")
    ResponseEntity<Resource> download(@PathVariable FileId id) {
        // Always an attachment of no particular type, so that no upload can run as a page or a script of this site.
        ContentDisposition attachment =
                ContentDisposition.attachment().filename(store.name(id), UTF_8).build();
        return ResponseEntity.ok()
                .contentType(MediaType.APPLICATION_OCTET_STREAM)
                .cacheControl(CacheControl.noCache())
                .headers(headers -> headers.setContentDisposition(attachment))
                .body(store.content(id));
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
