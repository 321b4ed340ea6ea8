package dev.connpool.fastdfs;

import dev.connpool.fastdfs.internal.protocol.Metadata;
import dev.connpool.fastdfs.internal.protocol.Names;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How to store a new file. Immutable. */
public final class UploadOptions {
    private static final UploadOptions DEFAULTS = new UploadOptions(null, null, Map.of());

    private final @Nullable String extension;
    private final @Nullable String group;
    private final Map<String, String> metadata;

    private UploadOptions(@Nullable String extension, @Nullable String group, Map<String, String> metadata) {
        this.extension = extension;
        this.group = group;
        this.metadata = metadata;
    }

    /** Any group, no metadata, and no extension but a path's own. */
    public static UploadOptions defaults() {
        return DEFAULTS;
    }

    /**
     * Sets the extension, with or without its dot. Null or empty means none.
     *
     * @throws FastDfsException.BadRequest unless it is 0 to 6 of {@code A-Z a-z 0-9 . _ -}
     */
    public UploadOptions withExtension(@Nullable String extension) {
        return new UploadOptions(Names.extension(extension), group, metadata);
    }

    /**
     * Stores the file in this group.
     *
     * @throws FastDfsException.BadRequest unless it is 1 to 16 of {@code A-Z a-z 0-9}
     */
    public UploadOptions withGroup(String group) {
        return new UploadOptions(extension, Names.group(group), metadata);
    }

    /** Stores this metadata with the file. If that fails, the upload is undone. */
    public UploadOptions withMetadata(Map<String, String> metadata) {
        return new UploadOptions(extension, group, Metadata.copyOf(metadata));
    }

    /** The extension without its dot, if one was set. */
    public Optional<String> extension() {
        return Optional.ofNullable(extension);
    }

    /** The group, if one was set. */
    public Optional<String> group() {
        return Optional.ofNullable(group);
    }

    /** The metadata, which may be empty. */
    public Map<String, String> metadata() {
        return metadata;
    }
}
