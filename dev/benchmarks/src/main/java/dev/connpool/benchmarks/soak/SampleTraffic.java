package dev.connpool.benchmarks.soak;

import dev.connpool.benchmarks.sample.FileApi;
import dev.connpool.fastdfs.model.RandomCalls;
import dev.connpool.test.StorageCopies;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Uploads, reads and deletes through the instances, and compares every byte that comes back. A file is deleted only
 * after it was read whole, so each acknowledged upload is proved readable, then or at the end.
 */
final class SampleTraffic {
    private static final int LIVE_FILES = 1000;
    private static final int LARGEST_SIZE_BITS = 22;
    private static final int RECENT_FILES = 20;

    /** A storage's buffer could end here, counting the 25 bytes before the content, but a stock one does not. */
    private static final int REQUEST_AT = 100_000 - 25;

    private static final byte[] PING = {0, 0, 0, 0, 0, 0, 0, 0, 111, 0};

    private final List<FileApi> instances;
    private final Tally tally;

    /** Oldest first, guarded by its own monitor. */
    private final List<Upload> live = new ArrayList<>();

    private volatile @Nullable FileApi restarting;

    /** Its content follows from the seed. It is deleted where it was uploaded, so that it leaves that list. */
    private record Upload(String id, long seed, FileApi origin, AtomicBoolean retired) {}

    private interface Call {
        void run() throws IOException;
    }

    SampleTraffic(List<FileApi> instances, Tally tally) {
        this.instances = instances;
        this.tally = tally;
    }

    /** Names the one instance that may be unreachable, or none. */
    void setRestarting(@Nullable FileApi instance) {
        restarting = instance;
    }

    void step(Random random) {
        FileApi api = instances.get(random.nextInt(instances.size()));
        switch (random.nextInt(5)) {
            case 0 -> upload(api, random.nextLong());
            case 1 -> pick(random, Integer.MAX_VALUE).ifPresent(file -> read("download", api, file, 0));
            // The newest files may be on one storage only.
            case 2 -> pick(random, RECENT_FILES).ifPresent(file -> read("download", api, file, 0));
            case 3 ->
                pick(random, Integer.MAX_VALUE)
                        .ifPresent(file -> read("range", api, file, random.nextInt(content(file.seed()).length)));
            default ->
                Stream.generate(this::takeSurplus)
                        .limit(2)
                        .flatMap(Optional::stream)
                        .forEach(this::retire);
        }
    }

    /** Reads every remaining file through every instance, with all nodes back. */
    void readAll() {
        for (Upload file : live) {
            for (FileApi api : instances) {
                if (!read("final download", api, file, 0)) {
                    tally.violation("an acknowledged upload is unreadable at the end", file.id());
                }
            }
        }
    }

    /** A killed storage never passes on the uploads of its last second, so a copy may be missing, but never wrong. */
    void compareCopies(List<? extends StorageCopies> storages) {
        for (Upload file : live) {
            byte[] expected = content(file.seed());
            for (StorageCopies storage : storages) {
                Optional<byte[]> copy = storage.content(file.id());
                tally.count(copy.isPresent() ? "copies compared" : "copies missing");
                if (!Arrays.equals(copy.orElse(expected), expected)) {
                    tally.violation("a copy on disk differs from the upload", file.id() + " on " + storage);
                }
            }
        }
    }

    private void upload(FileApi api, long seed) {
        byte[] content = content(seed);
        int measuring = holdsRequest(seed, content.length) ? 1 : 0;
        tally.count(ConnectionWatch.MEASURING_BEGUN, measuring);
        attempt("upload", api, null, () -> keep(new Upload(api.upload(content, 1), seed, api, new AtomicBoolean())));
        tally.count(ConnectionWatch.MEASURING_ENDED, measuring);
    }

    private void retire(Upload file) {
        if (read("download", file.origin(), file, 0)) {
            file.retired().set(true);
            attempt("delete", file.origin(), file, () -> file.origin().delete(file.id()));
        } else {
            keep(file);
        }
    }

    private boolean read(String operation, FileApi api, Upload file, int offset) {
        byte[] expected = content(file.seed());
        var body = new ByteArrayOutputStream();
        boolean complete = attempt(operation, api, file, () -> {
            if (offset == 0) {
                api.download(file.id(), body);
            } else {
                api.downloadFrom(file.id(), offset, body);
            }
        });
        // Even a download that broke off must be right as far as it went.
        int end = complete ? expected.length : Math.min(expected.length, offset + body.size());
        if (!Arrays.equals(body.toByteArray(), 0, body.size(), expected, offset, end)) {
            tally.violation("a download has wrong bytes", file.id() + " from " + offset);
        }
        return complete;
    }

    private boolean attempt(String operation, FileApi api, @Nullable Upload file, Call call) {
        boolean wasRestarting = api.equals(restarting);
        try {
            call.run();
            tally.count(operation + ": ok");
            return true;
        } catch (FileApi.Refused e) {
            if (e.status() == 503) {
                tally.count(operation + ": 503");
            } else if (e.status() == 404 && file != null && file.retired().get()) {
                tally.count(operation + ": 404 after the file's last check");
            } else {
                tally.violation(operation + " answered " + e.status(), e.toString());
            }
        } catch (EOFException e) {
            tally.count(operation + ": broke off");
        } catch (IOException e) {
            boolean unanswered = e instanceof SocketException || operation.equals("upload");
            if (unanswered && (wasRestarting || api.equals(restarting))) {
                tally.count(operation + ": instance was restarting");
            } else {
                tally.violation(operation + " got no reply", e.toString());
            }
        }
        return false;
    }

    private void keep(Upload file) {
        synchronized (live) {
            live.add(file);
        }
    }

    private Optional<Upload> pick(Random random, int newest) {
        synchronized (live) {
            int range = Math.min(newest, live.size());
            return range == 0 ? Optional.empty() : Optional.of(live.get(live.size() - 1 - random.nextInt(range)));
        }
    }

    private Optional<Upload> takeSurplus() {
        synchronized (live) {
            return live.size() > LIVE_FILES ? Optional.of(live.remove(0)) : Optional.empty();
        }
    }

    /** From 1 byte to 4 MB, with each order of magnitude as likely as the next. */
    private static byte[] content(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        byte[] bytes = new byte[(int) Math.pow(2, random.nextDouble(LARGEST_SIZE_BITS))];
        random.nextBytes(bytes);
        RandomCalls.removeRequests(bytes);
        if (holdsRequest(seed, bytes.length)) {
            ByteBuffer.wrap(bytes).put(REQUEST_AT, PING);
        }
        return bytes;
    }

    /** About one file in 1,000 has the client measure {@code buff_size}, so that this meets the faults too. */
    private static boolean holdsRequest(long seed, int size) {
        return seed % 256 == 0 && size >= REQUEST_AT + PING.length;
    }
}
