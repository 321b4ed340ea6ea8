package dev.connpool.benchmarks.operator;

import static dev.connpool.benchmarks.operator.Operation.DELETE;
import static dev.connpool.benchmarks.operator.Operation.DELETE_THUMBNAIL;
import static dev.connpool.benchmarks.operator.Operation.DOWNLOAD;
import static dev.connpool.benchmarks.operator.Operation.DOWNLOAD_THUMBNAIL;
import static dev.connpool.benchmarks.operator.Operation.EXISTS;
import static dev.connpool.benchmarks.operator.Operation.EXISTS_DELETED;
import static dev.connpool.benchmarks.operator.Operation.EXISTS_DELETED_SOURCE_DOWN;
import static dev.connpool.benchmarks.operator.Operation.METADATA;
import static dev.connpool.benchmarks.operator.Operation.UPLOAD;
import static dev.connpool.benchmarks.operator.Operation.UPLOAD_THUMBNAIL;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A web application's calls on one client, and how each of them ended. */
final class Traffic {
    private static final AtomicLong NUMBERS = new AtomicLong();

    enum Outcome {
        RIGHT,
        FAILED,
        WRONG
    }

    /** @param detail the failure, or the wrong answer */
    record Call(Operation operation, String event, Outcome outcome, Duration took, String detail) {}

    final String name;
    final Album album = new Album();
    final Queue<Call> calls = new ConcurrentLinkedQueue<>();

    private final Client client;
    private final Day day;

    Traffic(String name, Client client, Day day) {
        this.name = name;
        this.client = client;
        this.day = day;
    }

    List<Runnable> changes() {
        return List.of(this::upload, this::delete);
    }

    List<Runnable> reads() {
        return List.of(
                () -> read(false, this::download),
                () -> read(true, this::downloadThumbnail),
                () -> read(false, this::metadata),
                () -> read(false, photo -> call(EXISTS, () -> client.exists(photo.id()), found -> found)),
                () -> album.anyDeleted().ifPresent(this::existsOfDeleted));
    }

    void upload() {
        long number = NUMBERS.incrementAndGet();
        String id = call(UPLOAD, () -> client.upload(Photo.content(number), Photo.metadata(number)), any -> true);
        if (id != null) {
            Optional<String> thumbnail = call(
                    UPLOAD_THUMBNAIL,
                    () -> client.uploadThumbnail(id, Photo.thumbnailContent(number)),
                    Optional::isPresent);
            album.add(new Photo(number, id, thumbnail == null ? null : thumbnail.orElseThrow()));
        }
    }

    private void delete() {
        Photo photo = album.take();
        String thumbnail = photo.thumbnail();
        boolean thumbnailGone =
                thumbnail != null && call(DELETE_THUMBNAIL, () -> client.delete(thumbnail), found -> found) != null;
        if (call(DELETE, () -> client.delete(photo.id()), found -> found) != null) {
            album.addDeleted(new Photo(photo.number(), photo.id(), thumbnailGone ? thumbnail : null));
        }
    }

    private void read(boolean withThumbnail, Consumer<Photo> read) {
        Photo photo = album.beginRead(withThumbnail);
        read.accept(photo);
        album.endRead(photo);
    }

    private void download(Photo photo) {
        call(DOWNLOAD, () -> client.download(photo.id()), is(Photo.content(photo.number())));
    }

    private void downloadThumbnail(Photo photo) {
        String id = Objects.requireNonNull(photo.thumbnail());
        call(DOWNLOAD_THUMBNAIL, () -> client.download(id), is(Photo.thumbnailContent(photo.number())));
    }

    private void metadata(Photo photo) {
        call(METADATA, () -> client.metadata(photo.id()), Optional.of(Photo.metadata(photo.number()))::equals);
    }

    private void existsOfDeleted(Photo photo) {
        Operation operation = day.isDown(photo.sourceHost()) ? EXISTS_DELETED_SOURCE_DOWN : EXISTS_DELETED;
        call(operation, () -> client.exists(photo.id()) ? "true; " + day.whereIs(photo) : "false", "false"::equals);
    }

    private static Predicate<Optional<byte[]>> is(byte[] expected) {
        return answer -> Arrays.equals(answer.orElse(null), expected);
    }

    /** Makes and records a call, and returns its answer if that is right. */
    private <T> @Nullable T call(Operation operation, Callable<T> call, Predicate<T> isRight) {
        String event = day.event();
        long start = System.nanoTime();
        T answer = null;
        Outcome outcome;
        String detail;
        try {
            answer = call.call();
            outcome = isRight.test(answer) ? Outcome.RIGHT : Outcome.WRONG;
            detail = String.valueOf(answer);
        } catch (Exception failure) {
            outcome = Outcome.FAILED;
            detail = failure.toString();
        }
        calls.add(new Call(operation, event, outcome, Duration.ofNanos(System.nanoTime() - start), detail));
        return outcome == Outcome.RIGHT ? answer : null;
    }
}
