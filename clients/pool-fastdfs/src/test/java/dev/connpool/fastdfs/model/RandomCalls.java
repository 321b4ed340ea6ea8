package dev.connpool.fastdfs.model;

import dev.connpool.core.PoolTimeoutException;
import dev.connpool.fastdfs.Content;
import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FastDfsClientBuilder;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FastDfsException.BadRequest;
import dev.connpool.fastdfs.FastDfsException.NotFound;
import dev.connpool.fastdfs.FastDfsException.OutcomeUnknown;
import dev.connpool.fastdfs.FastDfsException.Unavailable;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.FileId.Kind;
import dev.connpool.fastdfs.UploadOptions;
import dev.connpool.fastdfs.model.FileModel.File;
import dev.connpool.fastdfs.model.FileModel.State;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;

/**
 * Makes random calls, and checks each answer against the model. {@code Unavailable} and a timeout of the pool are always
 * allowed and must change nothing. Sizes, prefixes and metadata come from short lists, because replication takes
 * equal sizes for equal files.
 */
public final class RandomCalls {
    private static final int[] SIZES = {0, 1, 100, 100, 100, 3000, 3000, 70_000, 300_000};

    /** Longer than every buffer on the way, and than a stream that is kept in memory. */
    private static final int LARGE = 1_500_001;

    private static final int LATE = LARGE * 9 / 10;

    /** Most calls go to the latest few files, so that changes to one file overlap while replicas lag. */
    private static final int RECENT = 3;

    /** The stock {@code buff_size}. A storage writes a longer request as it comes. */
    private static final int STORAGE_BUFFER = 256 * 1024;

    private final FileModel model;
    private final Random random;
    private final Runnable replicateOnce;

    /** How many changes of each kind were acknowledged. */
    public final Map<String, Integer> acknowledged = new TreeMap<>();

    public int refused;
    public int unknown;

    /** Whether the reply to the present call may be lost. An upload is then sent again, and may leave a file behind. */
    private boolean mayLoseReply;

    private FastDfsClient files;

    /** An append or a modify. */
    @SuppressWarnings("ArrayRecordComponent") // Writes are never compared.
    private record Write(ToIntFunction<State> offset, byte[] bytes) {}

    /** Long writes of unknown outcome, of which the owner alone may have a part. No call goes to their files. */
    private final Map<File, Write> maybePartial = new LinkedHashMap<>();

    public RandomCalls(FileModel model, Random random, Runnable replicateOnce) {
        this.model = model;
        this.random = random;
        this.replicateOnce = replicateOnce;
    }

    /** Goes on with a new client. */
    public void restart(FastDfsClientBuilder client, boolean mayLoseReply) {
        close();
        use(client.build(), mayLoseReply);
    }

    /** Goes on with a client that others may be using too. */
    public void use(FastDfsClient client, boolean mayLoseReply) {
        this.files = client;
        this.mayLoseReply = mayLoseReply;
    }

    public void close() {
        if (files != null) {
            files.close();
        }
    }

    public void next() {
        switch (random.nextInt(24)) {
            case 0, 1 -> upload(false);
            case 2, 3 -> upload(true);
            case 4, 5 -> with(Kind.ORDINARY, this::uploadSlave);
            case 6, 7, 8 -> with(Kind.APPENDER, this::append);
            case 9, 10 -> with(Kind.APPENDER, this::modify);
            case 11, 12 -> with(Kind.APPENDER, this::truncate);
            case 13 -> with(Kind.APPENDER, this::regenerate);
            case 14, 15 -> with(anyKind(), this::setMetadata);
            case 16, 17 -> with(anyKind(), this::mergeMetadata);
            case 18, 19 -> with(anyKind(), this::delete);
            case 20 -> {
                replicateOnce.run();
                model.files().forEach(file -> file.note("time passes"));
            }
            default -> with(anyKind(), this::readIfAvailable);
        }
    }

    /** Reads the file in every way. It throws {@code Unavailable} if the client refuses. */
    public void read(File file) {
        FileId id = file.id;
        expect(file, "exists", State::exists, () -> files.exists(id));
        expect(file, "download", State::content, () -> ByteBuffer.wrap(files.download(id)));
        expect(file, "metadata", state -> state.exists() ? state.metadata() : null, () -> files.metadata(id));
        expect(
                file,
                "size",
                state -> state.exists() ? (Object) (long) state.bytes().length : null,
                () -> files.info(id).size());
    }

    public void readIfAvailable(File file) {
        try {
            if (!maybePartial.containsKey(file)) {
                read(file);
            }
        } catch (Unavailable | PoolTimeoutException e) {
            refused++;
        }
    }

    /** A null answer stands for {@code NotFound}. */
    private void expect(File file, String what, Function<State, Object> right, Supplier<Object> call) {
        Object found;
        try {
            found = call.get();
        } catch (NotFound e) {
            found = null;
        } catch (FastDfsException.Corrupt e) {
            throw new AssertionError(what + " threw " + e + ", but " + file, e);
        }
        Object answer = found;
        if (!file.may(state -> Objects.equals(right.apply(state), answer))) {
            throw new AssertionError(what + " gave " + (answer == null ? "NotFound" : answer) + ", but " + file);
        }
    }

    private void upload(boolean appender) {
        boolean unknownLength = random.nextInt(3) == 0;
        byte[] bytes = unknownLength && random.nextBoolean() ? bytes(LARGE) : bytes();
        Content content = unknownLength ? Content.of(slowly(bytes)) : knownLength(bytes);
        Map<String, String> metadata = random.nextInt(3) == 0 ? metadata() : Map.of();
        UploadOptions options = UploadOptions.defaults().withExtension("bin").withMetadata(metadata);
        String call = (appender ? "uploadAppender" : "upload") + (unknownLength ? "OfUnknownLength" : "");
        if (mayLoseReply) {
            model.allowOrphan(bytes);
        }
        try {
            FileId id = appender ? files.uploadAppender(content, options) : files.upload(content, options);
            created(id, State.of(bytes, metadata), call);
        } catch (Unavailable | PoolTimeoutException e) {
            refused++;
        } catch (OutcomeUnknown e) {
            unknown++;
            model.allowOrphan(bytes);
        }
    }

    private void uploadSlave(File master) {
        String prefix = "_" + random.nextInt(2);
        byte[] bytes = bytes();
        File slave = model.file(master.id.slave(prefix, "png"));
        Content content = knownLength(bytes);
        UploadOptions options = UploadOptions.defaults().withExtension("png");
        try {
            change(
                    slave,
                    "uploadSlave " + bytes.length,
                    state -> !state.exists(),
                    state -> State.of(bytes, Map.of()),
                    () -> {
                        files.uploadSlave(master.id, prefix, content, options);
                        master.narrow(State::exists, "it took a slave");
                    });
        } catch (NotFound e) {
            master.narrow(state -> !state.exists(), "uploadSlave threw " + e);
        } catch (BadRequest e) {
            slave.narrow(State::exists, "uploadSlave threw " + e);
        }
    }

    private void append(File file) {
        byte[] bytes = bytes();
        Content content = knownLength(bytes);
        write(
                file,
                "append " + bytes.length,
                new Write(state -> state.bytes().length, bytes),
                () -> files.append(file.id, content));
    }

    private void modify(File file) {
        int offset = random.nextInt(leastSize(file) + 1);
        byte[] bytes = bytes();
        Content content = knownLength(bytes);
        write(
                file,
                "modify " + bytes.length + " at " + offset,
                new Write(state -> offset, bytes),
                () -> files.modify(file.id, offset, content));
    }

    private void write(File file, String call, Write write, Runnable action) {
        update(file, call, state -> written(state, write.offset.applyAsInt(state), write.bytes), () -> {
            try {
                action.run();
            } catch (OutcomeUnknown e) {
                if (write.bytes.length > STORAGE_BUFFER) {
                    maybePartial.put(file, write);
                }
                throw e;
            }
        });
    }

    /**
     * Does what the manual advises after a long write of unknown outcome: looks at the file, and if it has only a part of
     * the write, makes the whole of it again with {@code modify}. Every storage must be up.
     */
    public void completePartialWrites() {
        for (File file : List.copyOf(maybePartial.keySet())) {
            if (!file.may(state -> !state.exists())) {
                complete(file, maybePartial.get(file), files.download(file.id));
            }
            maybePartial.remove(file);
        }
    }

    private void complete(File file, Write write, byte[] found) {
        if (file.may(state -> Arrays.equals(state.bytes(), found))) {
            return;
        }
        Predicate<State> explains = state -> {
            int offset = write.offset.applyAsInt(state);
            if (offset > found.length) {
                return false;
            }
            int length = Arrays.mismatch(found, offset, found.length, write.bytes, 0, write.bytes.length);
            return length > 0
                    && Arrays.equals(
                            written(state, offset, Arrays.copyOf(write.bytes, length))
                                    .bytes(),
                            found);
        };
        file.narrow(explains, "it has " + found.length + " bytes, of which none are a part of the last write");
        int offset = write.offset.applyAsInt(file.states().get(0));
        files.modify(file.id, offset, Content.of(write.bytes));
        file.change(state -> written(state, offset, write.bytes));
        file.history.add("completed with modify");
        acknowledged.merge("partial writes completed", 1, Integer::sum);
    }

    private void truncate(File file) {
        int size = random.nextInt(leastSize(file) * 5 / 4 + 2);
        update(
                file,
                "truncate " + size,
                state -> State.of(Arrays.copyOf(state.bytes(), size), state.metadata()),
                () -> files.truncate(file.id, size));
    }

    private void regenerate(File file) {
        List<State> before = file.states().stream().filter(State::exists).toList();
        if (mayLoseReply) {
            before.forEach(state -> model.allowOrphan(state.bytes()));
        }
        update(file, "regenerate", state -> State.ABSENT, () -> {
            FileId id;
            try {
                id = files.regenerate(file.id);
            } catch (OutcomeUnknown e) {
                before.forEach(state -> model.allowOrphan(state.bytes()));
                throw e;
            }
            file.narrow(State::exists, "it was regenerated");
            File renamed = model.file(id);
            renamed.history.addAll(file.history);
            renamed.history.add("regenerate from " + file.id);
            renamed.change(state -> before.get(0));
            before.forEach(possible -> renamed.maybeChange(state -> possible));
        });
    }

    private void setMetadata(File file) {
        Map<String, String> metadata = random.nextInt(3) == 0 ? Map.of() : metadata();
        update(
                file,
                "setMetadata " + metadata,
                state -> new State(state.content(), metadata),
                () -> files.setMetadata(file.id, metadata));
    }

    private void mergeMetadata(File file) {
        Map<String, String> metadata = metadata();
        UnaryOperator<State> merge = state -> {
            Map<String, String> merged = new TreeMap<>(state.metadata());
            merged.putAll(metadata);
            return new State(state.content(), merged);
        };
        update(file, "mergeMetadata " + metadata, merge, () -> files.mergeMetadata(file.id, metadata));
    }

    public void delete(File file) {
        // After a lost reply, the client cannot tell a file that it has deleted from one that was gone before.
        if (mayLoseReply && file.may(state -> !state.exists())) {
            return;
        }
        update(file, "delete", state -> State.ABSENT, () -> files.delete(file.id));
    }

    /** A change that needs the file to exist. */
    private void update(File file, String call, UnaryOperator<State> change, Runnable action) {
        try {
            change(file, call, State::exists, change, action);
        } catch (NotFound e) {
            file.narrow(state -> !state.exists(), call + " threw " + e);
        } catch (FastDfsException e) {
            throw new AssertionError(call + " threw " + e + ", but " + file, e);
        }
    }

    private void change(
            File file, String call, Predicate<State> possible, UnaryOperator<State> change, Runnable action) {
        try {
            action.run();
            file.narrow(possible, call + " succeeded");
            file.change(change);
            file.history.add(call);
            acknowledged.merge(call.split(" ", 2)[0], 1, Integer::sum);
        } catch (Unavailable | PoolTimeoutException e) {
            refused++;
            file.history.add(call + ": Unavailable");
        } catch (OutcomeUnknown e) {
            unknown++;
            file.maybeChange(state -> possible.test(state) ? change.apply(state) : state);
            file.history.add(call + ": " + e);
        }
        if (random.nextBoolean()) {
            readIfAvailable(file);
        }
    }

    private void created(FileId id, State state, String call) {
        File file = model.file(id);
        file.change(absent -> state);
        file.history.add(call + " " + state);
        acknowledged.merge(call, 1, Integer::sum);
    }

    private void with(Kind kind, Consumer<File> call) {
        boolean deletedToo = random.nextInt(8) == 0;
        List<File> candidates = model.files().stream()
                .filter(file -> !maybePartial.containsKey(file))
                .filter(file -> file.id.kind() == kind && (deletedToo || file.may(State::exists)))
                .toList();
        if (!candidates.isEmpty()) {
            int range = random.nextInt(3) == 0 ? candidates.size() : Math.min(RECENT, candidates.size());
            call.accept(candidates.get(candidates.size() - 1 - random.nextInt(range)));
        }
    }

    private Kind anyKind() {
        List<Kind> kinds = List.of(Kind.values());
        return kinds.get(random.nextInt(kinds.size()));
    }

    private byte[] bytes() {
        return bytes(SIZES[random.nextInt(SIZES.length)]);
    }

    private byte[] bytes(int size) {
        byte[] bytes = new byte[size];
        new Random(random.nextLong()).nextBytes(bytes);
        removeRequests(bytes);
        return bytes;
    }

    /**
     * Random bytes look like a request about once in 500 MB. The client then opens a connection beyond {@code max-active},
     * which the soak could not tell from a fault of the pool. No request consists of bytes that have this bit.
     */
    public static void removeRequests(byte[] bytes) {
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] |= 0x40;
        }
    }

    private Map<String, String> metadata() {
        return Map.of("key" + random.nextInt(3), "value" + random.nextInt(10));
    }

    private Content knownLength(byte[] bytes) {
        return random.nextBoolean() ? Content.of(bytes) : Content.of(new ByteArrayInputStream(bytes), bytes.length);
    }

    /** A long stream is slow enough for replication to run while it is being read. */
    private InputStream slowly(byte[] bytes) {
        return new ByteArrayInputStream(bytes) {
            @Override
            public synchronized int read(byte[] buffer, int offset, int length) {
                int before = pos;
                int read = super.read(buffer, offset, length);
                if (before < LATE && pos >= LATE) {
                    replicateOnce.run();
                }
                return read;
            }
        };
    }

    private static int leastSize(File file) {
        return file.states().stream()
                .filter(State::exists)
                .mapToInt(state -> state.bytes().length)
                .min()
                .orElse(0);
    }

    private static State written(State state, int offset, byte[] bytes) {
        byte[] content = Arrays.copyOf(state.bytes(), Math.max(state.bytes().length, offset + bytes.length));
        System.arraycopy(bytes, 0, content, offset, bytes.length);
        return State.of(content, state.metadata());
    }
}
