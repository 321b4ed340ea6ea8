package dev.connpool.sample;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.spring.FastDfsResource;
import dev.connpool.fastdfs.spring.FastDfsTemplate;
import dev.connpool.fastdfs.spring.InvalidFileException;
import dev.connpool.fastdfs.spring.Thumbnail;
import java.io.IOException;
import java.util.Objects;
import java.util.regex.Pattern;
import org.springframework.core.io.Resource;
import org.springframework.stereotype.Service;
import org.springframework.web.multipart.MultipartFile;

/** Keeps files in FastDFS, each with its name and, for an image, its thumbnail. */
@Service
final class FileStore {
    private static final Thumbnail THUMBNAIL =
            Thumbnail.crop(128, 128).withPrefix("_thumb").withFormat("png");
    private static final Pattern IMAGE_NAME = Pattern.compile("(?is).*\\.(jpe?g|png|gif|bmp)");

    private final FastDfsClient files;
    private final FastDfsTemplate template;
    private final Catalog catalog;

    FileStore(FastDfsClient files, FastDfsTemplate template, Catalog catalog) {
        this.files = files;
        this.template = template;
        this.catalog = catalog;
    }

    StoredFile save(MultipartFile upload) throws IOException {
        if (IMAGE_NAME.matcher(String.valueOf(upload.getOriginalFilename())).matches()
                || String.valueOf(upload.getContentType()).startsWith("image/")) {
            try {
                return list(template.upload(upload, THUMBNAIL), upload, true);
            } catch (InvalidFileException noThumbnail) {
                // A damaged or huge image is still a file.
            }
        }
        return list(template.upload(upload), upload, false);
    }

    /** Any file of the cluster has a name, so every instance can serve what another one stored. */
    String name(FileId id) {
        return catalog.find(id)
                .map(StoredFile::name)
                .orElseGet(() -> content(id).getFilename());
    }

    FastDfsResource content(FileId id) {
        return new FastDfsResource(files, id);
    }

    Resource thumbnail(FileId id) {
        return content(THUMBNAIL.idOf(id));
    }

    void delete(FileId id) throws IOException {
        try {
            if (catalog.find(id).map(StoredFile::thumbnail).orElse(id.kind() == FileId.Kind.ORDINARY)) {
                template.deleteWithSlaves(id, THUMBNAIL.idOf(id));
            } else {
                files.delete(id);
            }
        } catch (FastDfsException.NotFound deletedElsewhere) {
            catalog.remove(id);
            throw deletedElsewhere;
        }
        catalog.remove(id);
    }

    private StoredFile list(FileId id, MultipartFile upload, boolean thumbnail) throws IOException {
        String name = Objects.requireNonNullElse(FastDfsTemplate.nameOf(upload), "unnamed");
        StoredFile file = new StoredFile(id.toString(), name, upload.getSize(), thumbnail);
        try {
            catalog.add(file);
        } catch (IOException e) {
            // Nobody would ever learn the id.
            template.deleteWithSlaves(id);
            throw e;
        }
        return file;
    }
}
