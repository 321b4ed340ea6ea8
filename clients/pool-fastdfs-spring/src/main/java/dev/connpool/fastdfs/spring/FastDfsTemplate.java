package dev.connpool.fastdfs.spring;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.UploadOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.InputStreamSource;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/**
 * Stores uploads with their name, content type and thumbnails, and deletes them with their slaves. It is thread-safe,
 * and the starter provides one for its {@link FastDfsClient}.
 */
public final class FastDfsTemplate {
    private final FastDfsClient files;

    /** Works on this client, and never closes it. */
    public FastDfsTemplate(FastDfsClient files) {
        Assert.notNull(files, "files must not be null");
        this.files = files;
    }

    /**
     * Stores a {@code MultipartFile} or a {@code Resource} and its thumbnails: all of them, or none. A
     * {@link FastDfsResource} gives the name and the content type back.
     *
     * @throws InvalidFileException if the name is too long, or a thumbnail cannot be made of the content
     * @throws IllegalStateException if a thumbnail is asked for and Thumbnailator is not on the class path
     */
    public FileId upload(InputStreamSource file, Thumbnail... thumbnails) {
        return upload(file, Map.of(), thumbnails);
    }

    /** As {@link #upload(InputStreamSource, Thumbnail...)}, with metadata of your own. */
    public FileId upload(InputStreamSource file, Map<String, String> metadata, Thumbnail... thumbnails) {
        checkArguments(metadata, thumbnails);
        try {
            return upload(UploadSource.of(file), metadata, thumbnails);
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    static void checkArguments(Map<String, String> metadata, Thumbnail[] thumbnails) {
        Assert.notNull(metadata, "metadata must not be null");
        Assert.notNull(thumbnails, "thumbnails must not be null");
        Assert.noNullElements(thumbnails, "thumbnails must not contain null");
        for (String key : metadata.keySet()) {
            Assert.isTrue(key != null && metadata.get(key) != null, "metadata must not contain null");
            if (FileMetadata.isReserved(key)) {
                throw new IllegalArgumentException("the metadata name '" + key + "' is kept for FastDfsTemplate");
            }
        }
    }

    FileId upload(UploadSource source, Map<String, String> metadata, Thumbnail... thumbnails) {
        try {
            return thumbnails.length == 0
                    ? store(source, metadata, List.of())
                    : storeImage(source.asImage(), metadata, List.of(thumbnails));
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    private static FastDfsException unreadable(IOException failure) {
        return new FastDfsException("cannot read the file to upload: " + failure, failure);
    }

    /**
     * The name that {@code upload} keeps for a file: the one it came with, without folders and control characters.
     *
     * @return null if it came with none
     * @throws InvalidFileException if the name is too long
     */
    public static @Nullable String nameOf(InputStreamSource file) {
        return UploadSource.nameOf(file);
    }

    /**
     * Deletes a file, the thumbnails that {@code upload} made of it, and any other slaves that you name. A slave that
     * is missing is passed over. The master goes last, so a call that fails can be repeated and leaves no orphan.
     *
     * @throws FastDfsException.NotFound if the master does not exist, once the named slaves are gone
     */
    public void deleteWithSlaves(FileId master, FileId... otherSlaves) {
        Assert.notNull(master, "master must not be null");
        Assert.notNull(otherSlaves, "otherSlaves must not be null");
        Assert.noNullElements(otherSlaves, "otherSlaves must not contain null");
        Set<FileId> slaves = new LinkedHashSet<>(List.of(otherSlaves));
        try {
            slaves.addAll(FileMetadata.slaves(master, files.metadata(master)));
        } catch (FastDfsException.NotFound masterIsGone) {
            // The last step reports it.
        }
        delete(master, slaves);
    }

    private FileId store(UploadSource source, Map<String, String> own, List<String> slaves) throws IOException {
        Map<String, String> metadata = new HashMap<>(own);
        metadata.putAll(FileMetadata.of(source.name(), source.type(), slaves));
        return source.storeIn(
                files,
                UploadOptions.defaults().withExtension(source.extension()).withMetadata(metadata));
    }

    private FileId storeImage(UploadSource source, Map<String, String> metadata, List<Thumbnail> thumbnails)
            throws IOException {
        if (!ClassUtils.isPresent(
                "net.coobird.thumbnailator.Thumbnails", getClass().getClassLoader())) {
            throw new IllegalStateException("thumbnails need net.coobird:thumbnailator: add it to your dependencies");
        }
        List<String> names = new ArrayList<>();
        List<ThumbnailRenderer.Rendered> images = new ArrayList<>();
        for (Thumbnail thumbnail : thumbnails) {
            String name = FileMetadata.slave(thumbnail.prefix, thumbnail.extension(source.extension()));
            if (names.contains(name)) {
                throw new IllegalArgumentException("two thumbnails have the prefix " + thumbnail.prefix);
            }
            names.add(name);
            images.add(ThumbnailRenderer.render(source.content(), thumbnail));
        }

        FileId master = store(source, metadata, names);
        Set<FileId> begun = new LinkedHashSet<>();
        try {
            for (int i = 0; i < thumbnails.size(); i++) {
                Thumbnail thumbnail = thumbnails.get(i);
                begun.add(thumbnail.idOf(master));
                UploadOptions options = UploadOptions.defaults()
                        .withExtension(thumbnail.extension(master.extension()))
                        .withMetadata(FileMetadata.of(null, images.get(i).type(), List.of()));
                files.uploadSlave(master, thumbnail.prefix, images.get(i).content(), options);
            }
            return master;
        } catch (RuntimeException e) {
            undo(master, begun, e);
            throw e;
        }
    }

    private void undo(FileId master, Set<FileId> slaves, RuntimeException failure) {
        // An interrupted upload cleans up too.
        boolean interrupted = Thread.interrupted();
        try {
            delete(master, slaves);
        } catch (RuntimeException e) {
            var unknown = new FastDfsException.OutcomeUnknown(
                    "a thumbnail could not be stored, and its image " + master + " could not be deleted", failure);
            unknown.addSuppressed(e);
            throw unknown;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void delete(FileId master, Set<FileId> slaves) {
        for (FileId slave : slaves) {
            try {
                files.delete(slave);
            } catch (FastDfsException.NotFound alreadyGone) {
                // As wanted.
            }
        }
        files.delete(master);
    }
}
