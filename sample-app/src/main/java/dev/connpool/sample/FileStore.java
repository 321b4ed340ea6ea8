package dev.connpool.sample;

import dev.connpool.core.PoolException;
import dev.connpool.fastdfs.Content;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.UploadOptions;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Service;
import org.springframework.util.StringUtils;
import org.springframework.web.multipart.MultipartFile;

/** Keeps files in FastDFS, each with its name as metadata and its thumbnail as a slave file. */
@Service
final class FileStore {
    private static final Logger LOG = LoggerFactory.getLogger(FileStore.class);

    private static final String THUMBNAIL_PREFIX = "_thumb";
    private static final String THUMBNAIL_EXTENSION = "png";
    private static final int IN_MEMORY_BYTES = 64 * 1024;

    private final FastDfsClient fastDfs;
    private final Catalog catalog;
    private final Thumbnailer thumbnailer;

    FileStore(FastDfsClient fastDfs, Catalog catalog, Thumbnailer thumbnailer) {
        this.fastDfs = fastDfs;
        this.catalog = catalog;
        this.thumbnailer = thumbnailer;
    }

    StoredFile save(MultipartFile upload) throws IOException {
        String name = FileNames.fromUpload(upload.getOriginalFilename());
        String extension = FileNames.extension(name);
        long size = upload.getSize();
        Optional<byte[]> thumbnail = thumbnailer.of(upload, extension);

        FileId id = send(
                upload, UploadOptions.defaults().withExtension(extension).withMetadata(FileNames.toMetadata(name)));
        StoredFile file =
                new StoredFile(id.toString(), name, size, thumbnail.isPresent() && attach(id, thumbnail.get()));
        try {
            catalog.add(file);
        } catch (IOException e) {
            // Nobody would ever learn the id.
            delete(id);
            throw e;
        }
        return file;
    }

    /** Describes any file of the cluster, so that every instance can serve what another one stored. */
    StoredFile describe(FileId id) {
        return catalog.find(id.toString()).orElseGet(() -> askCluster(id));
    }

    /** As {@link #describe}, but never from the catalog, which does not see other instances' deletes. */
    StoredFile askCluster(FileId id) {
        long size = fastDfs.info(id).size();
        String name = FileNames.fromMetadata(fastDfs.metadata(id)).orElse(StringUtils.getFilename(id.path()));
        return new StoredFile(id.toString(), name, size, false);
    }

    InputStream open(FileId id) {
        return fastDfs.open(id);
    }

    InputStream open(FileId id, long offset, long length) {
        return fastDfs.open(id, offset, length);
    }

    InputStream openThumbnail(FileId id) {
        return fastDfs.open(thumbnailOf(id));
    }

    /** Removes the file and its thumbnail, and tells whether the file was there. */
    boolean delete(FileId id) throws IOException {
        // The thumbnail goes first, so that a failed delete can be repeated and leaves no orphan.
        if (catalog.find(id.toString()).map(StoredFile::thumbnail).orElse(id.kind() == FileId.Kind.ORDINARY)) {
            deleteIfPresent(thumbnailOf(id));
        }
        boolean existed = deleteIfPresent(id);
        catalog.remove(id.toString());
        return existed;
    }

    /** Unlike a stream, bytes and a path can be sent again, so the client can move on to another storage. */
    private FileId send(MultipartFile upload, UploadOptions options) throws IOException {
        if (upload.getSize() <= IN_MEMORY_BYTES) {
            return fastDfs.upload(Content.of(upload.getBytes()), options);
        }
        Path spooled = Files.createTempFile("upload", null);
        try {
            // Given a File, the container renames its own copy.
            upload.transferTo(spooled.toFile());
            return fastDfs.upload(Content.of(spooled), options);
        } finally {
            Files.deleteIfExists(spooled);
        }
    }

    private boolean attach(FileId id, byte[] thumbnail) {
        try {
            fastDfs.uploadSlave(id, THUMBNAIL_PREFIX, thumbnail, THUMBNAIL_EXTENSION);
            return true;
        } catch (FastDfsException | PoolException e) {
            LOG.warn("Stored {} without a thumbnail: {}", id, e.getMessage());
            return false;
        }
    }

    private boolean deleteIfPresent(FileId id) {
        try {
            fastDfs.delete(id);
            return true;
        } catch (FastDfsException.NotFound e) {
            return false;
        }
    }

    private static FileId thumbnailOf(FileId id) {
        return id.slave(THUMBNAIL_PREFIX, THUMBNAIL_EXTENSION);
    }
}
