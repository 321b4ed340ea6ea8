package dev.connpool.autoconfigure.web;

import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.spring.ReactiveFastDfsTemplate;
import org.springframework.http.codec.multipart.FilePart;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestPart;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** The manual's upload for WebFlux. */
@RestController
class ReactiveFileController {
    private final ReactiveFastDfsTemplate template;

    ReactiveFileController(ReactiveFastDfsTemplate template) {
        this.template = template;
    }

    @PostMapping("/photos")
    Mono<FileId> upload(@RequestPart FilePart file) {
        return template.upload(file);
    }
}
