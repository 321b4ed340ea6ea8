package dev.connpool.benchmarks.operator;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;

/** One client's photos. None is read and deleted at once, so that each call has one right answer. */
final class Album {
    /** One read in four is of one of the newest photos, as on a real site. */
    private static final int NEWEST = 20;

    private final Random random = new Random(1);
    private final List<Photo> stored = new ArrayList<>();
    private final List<Photo> beingRead = new ArrayList<>();
    private final List<Photo> deleted = new ArrayList<>();
    private final Set<String> ids = new HashSet<>();

    synchronized void add(Photo photo) {
        stored.add(photo);
        ids.add(photo.id());
    }

    synchronized Photo beginRead(boolean withThumbnail) {
        List<Photo> all = stored.stream()
                .filter(photo -> !withThumbnail || photo.thumbnail() != null)
                .toList();
        Photo photo = anyOf(random.nextInt(4) == 0 ? all.subList(Math.max(0, all.size() - NEWEST), all.size()) : all);
        beingRead.add(photo);
        return photo;
    }

    synchronized void endRead(Photo photo) {
        beingRead.remove(photo);
    }

    /** Takes out a photo that is to be deleted. Nothing is expected of it until {@link #addDeleted}. */
    synchronized Photo take() {
        Photo photo =
                anyOf(stored.stream().filter(each -> !beingRead.contains(each)).toList());
        stored.remove(photo);
        return photo;
    }

    synchronized void addDeleted(Photo photo) {
        deleted.add(photo);
    }

    synchronized Optional<Photo> anyDeleted() {
        return deleted.isEmpty() ? Optional.empty() : Optional.of(anyOf(deleted));
    }

    synchronized List<Photo> stored() {
        return List.copyOf(stored);
    }

    synchronized List<Photo> deleted() {
        return List.copyOf(deleted);
    }

    /** Whether an id is that of an image that was ever here, or of its thumbnail. */
    synchronized boolean owns(String id) {
        return ids.contains(id.replace(Client.THUMBNAIL_PREFIX + ".", "."));
    }

    private Photo anyOf(List<Photo> photos) {
        return photos.get(random.nextInt(photos.size()));
    }
}
