package dev.connpool.sample;

import dev.connpool.fastdfs.FileId;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.List;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.bind.annotation.RequestPart;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.server.ResponseStatusException;

/** The HTTP API for files. */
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
    void download(@PathVariable String id, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        FileId fileId = parse(id);
        Download download = new Download(fileId, store.describe(fileId), request);
        try (InputStream content = download.open(store)) {
            Transfer.copy(content, response, () -> download.writeHeaders(response));
        }
    }

    @RequestMapping(path = "/files/{*id}", method = RequestMethod.HEAD)
    void head(@PathVariable String id, HttpServletRequest request, HttpServletResponse response) {
        FileId fileId = parse(id);
        new Download(fileId, store.askCluster(fileId), request).writeHeaders(response);
    }

    @GetMapping("/thumbnails/{*id}")
    void thumbnail(@PathVariable String id, HttpServletResponse response) throws IOException {
        try (InputStream content = store.openThumbnail(parse(id))) {
            Transfer.copy(content, response, () -> {
                response.setContentType(MediaType.IMAGE_PNG_VALUE);
                response.setHeader(HttpHeaders.CACHE_CONTROL, "private, max-age=86400");
            });
        }
    }

    @DeleteMapping("/files/{*id}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void delete(@PathVariable String id) throws IOException {
        FileId fileId = parse(id);
        if (!store.delete(fileId)) {
            throw new ResponseStatusException(HttpStatus.NOT_FOUND, "There is no file " + fileId + ".");
        }
    }

    private static FileId parse(String id) {
        try {
            return FileId.parse(id);
        } catch (IllegalArgumentException e) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, e.getMessage(), e);
        }
    }
}
