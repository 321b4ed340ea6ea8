package dev.connpool.fastdfs;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Checks whole transfers against the size and CRC in an ordinary file's name.
 *
 * <p>A name does not say which of the two CRCs it holds, and the old one is many times slower. So only the standard one
 * is computed until it fails to match. That file is then read once more for the old CRC, and if that matches, the
 * cluster has old files and both are computed from then on.
 *
 * <p>With {@code check_file_duplicate} a name holds a random number instead. An upload shows that, when it reads back
 * right in spite of its name. In such a group a download is right if two readings agree.
 */
final class Verifier {
    private static final int SAMPLE = 16;

    private final boolean enabled;
    private final Map<String, Boolean> hasRandomCrcs = new ConcurrentHashMap<>();
    private volatile boolean hasLegacyFiles;

    Verifier(boolean enabled) {
        this.enabled = enabled;
    }

    boolean isEnabled() {
        return enabled;
    }

    Checksum start() {
        return enabled ? Checksum.create(hasLegacyFiles) : Checksum.NONE;
    }

    /**
     * Checks that these bytes, which were read, are the file's. It may use the wire, and so overwrite its last chunk,
     * unless the checksum matches at once.
     */
    void confirm(Wire wire, FileId id, long size, Checksum checksum) throws IOException {
        if (!matchesName(wire, id, size, checksum) && !(mayBeRandom(id) && hasRandomCrcs(wire, id))) {
            throw Mismatch.ofCrc(mayBeRandom(id) && !hasRandomCrcs.containsKey(id.group()));
        }
    }

    /** Checks that the file holds these bytes, which were sent. */
    void confirmUpload(Wire wire, FileId id, long size, Checksum checksum) throws IOException {
        if (!matchesName(wire, id, size, checksum)) {
            if (!mayBeRandom(id)) {
                throw Mismatch.ofCrc(false);
            }
            hasRandomCrcs.put(id.group(), true);
        } else if (enabled && !hasRandomCrcs.containsKey(id.group())) {
            hasRandomCrcs.putIfAbsent(id.group(), false);
        }
    }

    /** False once an upload has shown that the group does not use {@code check_file_duplicate}. */
    boolean mayCheckDuplicates(String group) {
        return hasRandomCrcs.getOrDefault(group, true);
    }

    /** Whether the size and CRC in the name prove not to be the file's, so that it has to be read without them. */
    boolean isMisnamed(Wire wire, FileId id) throws IOException {
        return (mayBeTrunkLink(id) && hasRandomCrcs(wire, id)) || Masters.exists(wire, id);
    }

    /** False if the storage's copy has this checksum, but the name has neither of its CRCs. */
    private boolean matchesName(Wire wire, FileId id, long size, Checksum checksum) throws IOException {
        if (enabled && size != id.size() && !mayBeTrunkLink(id)) {
            throw Mismatch.ofSize(size, id.size());
        }
        if (checksum.matches(id.crc())) {
            return true;
        }
        Checksum again = Checksum.create(!mayBeRandom(id) || !hasRandomCrcs.getOrDefault(id.group(), false));
        if (size > 0) {
            long stored = wire.storage().download(id, 0, 0);
            if (stored != size) {
                throw Mismatch.ofSize(stored, size);
            }
            while (wire.hasBody()) {
                again.update(wire.chunk());
            }
        }
        if (again.standard() != checksum.standard()) {
            throw Mismatch.ofCrc(false);
        }
        boolean isLegacy = again.matches(id.crc());
        if (isLegacy) {
            hasLegacyFiles = true;
        }
        return isLegacy;
    }

    /** The number comes from C's {@code rand}. */
    private static boolean mayBeRandom(FileId id) {
        return id.crc() >= 0;
    }

    /** In a trunk file, {@code check_file_duplicate} also gives a name the size of its link: another such name. */
    private static boolean mayBeTrunkLink(FileId id) {
        return mayBeRandom(id) && id.isInTrunk() && id.size() == id.path().length();
    }

    /** A client that has uploaded nothing to the group finds out once, with a small file that it deletes again. */
    private boolean hasRandomCrcs(Wire wire, FileId id) throws IOException {
        if (!hasRandomCrcs.containsKey(id.group())) {
            byte[] bytes = new byte[SAMPLE];
            ThreadLocalRandom.current().nextBytes(bytes);
            Checksum checksum = Checksum.create(true);
            checksum.update(ByteBuffer.wrap(bytes));
            try {
                FileId sample = wire.storage().upload(false, id.storePath(), "", SAMPLE, () -> wire.put(bytes));
                try {
                    confirmUpload(wire, sample, SAMPLE, checksum);
                } finally {
                    wire.storage().delete(sample);
                }
            } catch (Refusal cannotTell) {
                return false;
            }
        }
        return hasRandomCrcs.getOrDefault(id.group(), false);
    }

    /** One server's copy, or one transfer, is corrupt. */
    static final class Mismatch extends IOException {
        private Mismatch(String message) {
            super(message);
        }

        static Mismatch ofSize(long actual, long expected) {
            return new Mismatch("there are " + actual + " bytes where the file's name says " + expected);
        }

        private static Mismatch ofCrc(boolean mayBeRandom) {
            String hint = " (if the storages use check_file_duplicate, names hold no CRC: the upload that would tell "
                    + "was refused, so set verify to false)";
            return new Mismatch("the bytes do not match the CRC in the file's name" + (mayBeRandom ? hint : ""));
        }
    }
}
