package dev.connpool.sample;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.spring.FastDfsResource;
import dev.connpool.fastdfs.spring.FastDfsTemplate;
import dev.connpool.fastdfs.spring.InvalidFileException;
import dev.connpool.fastdfs.spring.Thumbnail;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.io.Resource;
import org.springframework.stereotype.Service;
import org.springframework.web.multipart.MultipartFile;

/** Keeps files in FastDFS, each with its name and, for an image, its thumbnail. */
@Service
final class FileStore {
    private static final Thumbnail THUMBNAIL =
            Thumbnail.crop(128, 128).withPrefix("_thumb").withFormat("png");
    private static final Pattern IMAGE_NAME = Pattern.compile("(?is).*\\.(jpe?g|png|gif|bmp)");
    private static final int BLOCK_BYTES = 64 * 1024;

    private final FastDfsClient files;
    private final FastDfsTemplate template;
    private final Catalog catalog;

    FileStore(FastDfsClient files, FastDfsTemplate template, Catalog catalog) {
        this.files = files;
        this.template = template;
        this.catalog = catalog;
    }

    StoredFile save(MultipartFile upload, @Nullable String key) throws IOException {
        if (IMAGE_NAME.matcher(String.valueOf(upload.getOriginalFilename())).matches()
                || String.valueOf(upload.getContentType()).startsWith("image/")) {
            try {
                return list(template.upload(upload, THUMBNAIL), upload, true, key);
            } catch (InvalidFileException noThumbnail) {
                // A damaged or huge image is still a file.
            }
        }
        return list(template.upload(upload), upload, false, key);
    }

    static String nameOf(MultipartFile upload) {
        return Objects.requireNonNullElse(FastDfsTemplate.nameOf(upload), "unnamed");
    }

    /** Whether a listed file has the upload's name and bytes. One that has been deleted elsewhere leaves the list. */
    boolean isCopy(StoredFile file, MultipartFile upload) throws IOException {
        if (file.size() != upload.getSize() || !file.name().equals(nameOf(upload))) {
            return false;
        }
        FileId id = FileId.parse(file.id());
        try (InputStream stored = files.open(id);
                InputStream sent = upload.getInputStream()) {
            for (long left = file.size(); left > 0; left -= BLOCK_BYTES) {
                if (!Arrays.equals(stored.readNBytes(BLOCK_BYTES), sent.readNBytes(BLOCK_BYTES))) {
                    return false;
                }
            }
            return true;
        } catch (FastDfsException.NotFound deletedElsewhere) {
            catalog.remove(id);
            return false;
        } catch (IOException | FastDfsException.Corrupt failure) {
            // Sending a file again is how a damaged one is replaced.
            if (NestedExceptionUtils.getMostSpecificCause(failure) instanceof FastDfsException.Corrupt) {
                return false;
            }
            throw failure;
        }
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

    private StoredFile list(FileId id, MultipartFile upload, boolean thumbnail, @Nullable String key)
            throws IOException {
        StoredFile file = new StoredFile(id.toString(), nameOf(upload), upload.getSize(), thumbnail);
        try {
            catalog.add(file, key);
        } catch (IOException e) {
            // Nobody would ever learn the id.
            template.deleteWithSlaves(id);
            throw e;
        }
        return file;
    }
}
