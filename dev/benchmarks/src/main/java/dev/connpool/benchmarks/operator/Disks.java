package dev.connpool.benchmarks.operator;

import static java.util.stream.Collectors.toCollection;

import dev.connpool.test.StorageCopies;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Reads the storages' own disks, since a client would fail over from a bad copy to a good one. */
record Disks(List<? extends StorageCopies> storages) {
    private record Copy(Optional<ByteBuffer> content, Map<String, String> metadata) {
        static final Copy NONE = new Copy(Optional.empty(), Map.of());

        static Copy of(byte[] content, Map<String, String> metadata) {
            return new Copy(Optional.of(ByteBuffer.wrap(content)), metadata);
        }
    }

    /** The files, of any client or of none, whose content or metadata is not the same on every storage. */
    Set<String> differing() {
        return storages.stream()
                .flatMap(storage -> storage.fileIds().stream())
                .distinct()
                .filter(id -> copies(id).size() > 1)
                .collect(toCollection(TreeSet::new));
    }

    /** The files on which the storages agree, but not with what their client was told: they are lost, changed or not deleted. */
    Set<String> untrue(Album album) {
        Set<String> untrue = new TreeSet<>();
        for (Photo photo : album.stored()) {
            expect(photo.id(), Copy.of(Photo.content(photo.number()), Photo.metadata(photo.number())), untrue);
            expect(photo.thumbnail(), Copy.of(Photo.thumbnailContent(photo.number()), Map.of()), untrue);
        }
        for (Photo photo : album.deleted()) {
            expect(photo.id(), Copy.NONE, untrue);
            expect(photo.thumbnail(), Copy.NONE, untrue);
        }
        return untrue;
    }

    private void expect(@Nullable String id, Copy expected, Set<String> untrue) {
        if (id != null) {
            List<Copy> copies = copies(id);
            if (copies.size() == 1 && !copies.contains(expected)) {
                untrue.add(id);
            }
        }
    }

    private List<Copy> copies(String id) {
        return storages.stream()
                .map(storage -> new Copy(storage.content(id).map(ByteBuffer::wrap), storage.metadata(id)))
                .distinct()
                .toList();
    }
}
