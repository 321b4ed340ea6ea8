package dev.connpool.fastdfs.model;

import dev.connpool.fastdfs.FileId;
import dev.connpool.test.StorageCopies;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** What a cluster must hold, going by what its client has answered. */
public final class FileModel {
    /** A file's content and metadata. The content of a file that does not exist is null. */
    public record State(ByteBuffer content, Map<String, String> metadata) {
        static final State ABSENT = new State(null, Map.of());

        static State of(byte[] content, Map<String, String> metadata) {
            return new State(ByteBuffer.wrap(content), metadata);
        }

        public boolean exists() {
            return content != null;
        }

        @SuppressWarnings("ByteBufferBackingArray") // always a wrapped array
        public byte[] bytes() {
            return content.array();
        }

        @Override
        public String toString() {
            return exists()
                    ? "%d bytes #%08x %s".formatted(bytes().length, content.hashCode(), metadata)
                    : "absent " + metadata;
        }
    }

    /** One id. It has one possible state, or several after changes whose outcome is unknown. */
    public static final class File {
        final FileId id;
        final List<String> history = new ArrayList<>();
        private List<State> states = List.of(State.ABSENT);

        private File(FileId id) {
            this.id = id;
        }

        public List<State> states() {
            return states;
        }

        /** Adds an event of the cluster to the history, unless it is the latest entry already. */
        public void note(String event) {
            String entry = "(" + event + ")";
            if (!history.isEmpty() && !history.get(history.size() - 1).equals(entry)) {
                history.add(entry);
            }
        }

        public boolean may(Predicate<State> condition) {
            return states.stream().anyMatch(condition);
        }

        /** The client has answered as only a file in such a state would. */
        void narrow(Predicate<State> condition, String answer) {
            if (!may(condition)) {
                throw new AssertionError(answer + ", but " + this);
            }
            states = states.stream().filter(condition).toList();
        }

        void change(UnaryOperator<State> change) {
            states = distinct(states.stream().map(change));
        }

        void maybeChange(UnaryOperator<State> change) {
            states = distinct(Stream.concat(states.stream(), states.stream().map(change)));
        }

        /** Comparing is much faster than hashing the content. */
        private static List<State> distinct(Stream<State> all) {
            List<State> distinct = new ArrayList<>();
            all.filter(state -> !distinct.contains(state)).forEachOrdered(distinct::add);
            return distinct;
        }

        @Override
        public String toString() {
            return id + " must be one of " + states + ", after: " + String.join("; ", history);
        }
    }

    private final Map<FileId, File> files = new LinkedHashMap<>();

    /** Uploads whose outcome is unknown. Each may have left one file under an id that nobody was told. */
    private final List<ByteBuffer> possibleOrphans = new ArrayList<>();

    /** One model of the files of several, each of which has files of its own. */
    public static FileModel union(List<FileModel> models) {
        FileModel union = new FileModel();
        for (FileModel model : models) {
            union.files.putAll(model.files);
            union.possibleOrphans.addAll(model.possibleOrphans);
        }
        return union;
    }

    File file(FileId id) {
        return files.computeIfAbsent(id, File::new);
    }

    public List<File> files() {
        return List.copyOf(files.values());
    }

    void allowOrphan(byte[] content) {
        possibleOrphans.add(ByteBuffer.wrap(content));
    }

    /** Whether the id came from an answer of the client. */
    public boolean knows(FileId id) {
        return files.containsKey(id);
    }

    /** Keeps a long run's model small. From now on, any copy of a deleted file or of an orphan is a difference. */
    public void forgetDeletedFilesAndOrphans() {
        files.values().removeIf(file -> !file.may(State::exists));
        possibleOrphans.clear();
    }

    /** Each way in which the storages' disks differ from the model or from each other. */
    public List<String> differences(List<? extends StorageCopies> storages) {
        List<String> differences = new ArrayList<>();
        Set<String> ids = new TreeSet<>();
        storages.forEach(storage -> ids.addAll(storage.fileIds()));
        files.keySet().forEach(id -> ids.add(id.toString()));
        List<ByteBuffer> orphans = new ArrayList<>(possibleOrphans);
        for (String text : ids) {
            FileId id = FileId.parse(text);
            List<State> copies =
                    storages.stream().map(storage -> copy(storage, text)).toList();
            State first = copies.get(0);
            File file = files.get(id);
            if (file == null && isUnfinishedUpload(copies)) {
                continue;
            }
            boolean allowed = file != null ? file.states.contains(first) : orphans.remove(first.content);
            if (!allowed || !copies.stream().allMatch(first::equals)) {
                differences.add("the copies are " + copies + ", but " + (file != null ? file : "nobody has " + id));
            }
        }
        return differences;
    }

    /** A storage that stops during an upload keeps the part that it has, under a name that it never gives out or logs. */
    private boolean isUnfinishedUpload(List<State> copies) {
        List<ByteBuffer> parts =
                copies.stream().filter(State::exists).map(copy -> copy.content).toList();
        if (parts.size() != 1) {
            return false;
        }
        ByteBuffer part = parts.get(0);
        return possibleOrphans.stream()
                .anyMatch(whole -> whole.remaining() > part.remaining()
                        && whole.slice(0, part.remaining()).equals(part));
    }

    private static State copy(StorageCopies storage, String id) {
        return new State(storage.content(id).map(ByteBuffer::wrap).orElse(null), storage.metadata(id));
    }
}
