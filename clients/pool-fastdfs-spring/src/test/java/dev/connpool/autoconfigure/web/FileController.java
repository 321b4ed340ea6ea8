package dev.connpool.autoconfigure.web;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.spring.FastDfsResource;
import dev.connpool.fastdfs.spring.FastDfsTemplate;
import org.springframework.core.io.Resource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.multipart.MultipartFile;

/** The controller that docs/fastdfs-web.md begins with. */
@RestController
class FileController {
    private final FastDfsClient files;
    private final FastDfsTemplate template;

    FileController(FastDfsClient files, FastDfsTemplate template) {
        this.files = files;
        this.template = template;
    }

    @PostMapping("/files")
    FileId upload(MultipartFile file) {
        return template.upload(file);
    }

    @GetMapping("/files/{*id}")
    Resource download(@PathVariable FileId id) {
        return new FastDfsResource(files, id);
    }
}
