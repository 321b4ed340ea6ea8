package dev.connpool.fastdfs.internal.protocol;

import dev.connpool.fastdfs.FileId;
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
 * right in spite of its name. In such a group a transfer is right if it has the CRC that the storage computes, or
 * where it computes none, if a second reading agrees.
 */
public final class Verifier {
    private static final int SAMPLE = 16;

    public final Masters masters = new Masters();

    private final boolean enabled;
    private final Map<String, Boolean> hasRandomCrcs = new ConcurrentHashMap<>();
    private volatile boolean hasLegacyFiles;

    public Verifier(boolean enabled) {
        this.enabled = enabled;
    }

    public boolean isEnabled() {
        return enabled;
    }

    public Checksum start() {
        return enabled ? Checksum.create(hasLegacyFiles) : Checksum.NONE;
    }

    /**
     * Checks that these bytes, which were read, are the file's. It may use the connection, and so overwrite its last chunk,
     * unless the checksum matches at once.
     */
    public void confirm(FastDfsConnection connection, FileId id, long size, Checksum checksum) throws IOException {
        NamedCrc named = compare(connection, id, size, checksum);
        if (named == NamedCrc.LEGACY) {
            hasLegacyFiles = true;
        } else if (named == NamedCrc.OTHER && !(mayBeRandom(id) && probeRandomCrcs(connection, id))) {
            throw Mismatch.ofCrc(mayBeRandom(id) && !hasRandomCrcs.containsKey(id.group()));
        }
    }

    /** Checks that the file holds these bytes, which were sent. */
    public void confirmUpload(FastDfsConnection connection, FileId id, long size, Checksum checksum)
            throws IOException {
        masters.note(id);
        NamedCrc named = compare(connection, id, size, checksum);
        if (named == NamedCrc.LEGACY) {
            hasLegacyFiles = true;
        }
        if (named == NamedCrc.OTHER && !mayBeRandom(id)) {
            throw Mismatch.ofCrc(false);
        } else if (named == NamedCrc.OTHER) {
            hasRandomCrcs.put(id.group(), true);
        } else if (enabled && !hasRandomCrcs.containsKey(id.group())) {
            hasRandomCrcs.putIfAbsent(id.group(), false);
        }
    }

    /** False once an upload has shown that the group does not use {@code check_file_duplicate}. */
    public boolean mayCheckDuplicates(String group) {
        return hasRandomCrcs.getOrDefault(group, true);
    }

    /** Whether names are checked, and those of this group have so far held the standard CRC. */
    public boolean expectsStandardCrc(String group) {
        return enabled && !hasLegacyFiles && !hasRandomCrcs.getOrDefault(group, false);
    }

    /** Whether the size and CRC in the name prove not to be the file's, so that it has to be read without them. */
    public boolean isMisnamed(FastDfsConnection connection, FileId id) throws IOException {
        return (mayBeTrunkLink(id) && probeRandomCrcs(connection, id)) || masters.exists(connection, id);
    }

    /** What the number in a name is to the bytes of a transfer. */
    private enum NamedCrc {
        AS_COMPUTED,
        LEGACY,
        /** Neither of their CRCs, although the storage's copy has just those bytes. */
        OTHER
    }

    /** It changes nothing, but may read the file again. If the storage's copy differs from the transfer, it throws. */
    private NamedCrc compare(FastDfsConnection connection, FileId id, long size, Checksum checksum) throws IOException {
        if (enabled && size != FileNames.size(id) && !mayBeTrunkLink(id)) {
            throw Mismatch.ofSize(size, FileNames.size(id));
        }
        if (checksum.matches(FileNames.crc(id))) {
            return NamedCrc.AS_COMPUTED;
        }
        boolean isRandom = mayBeRandom(id) && hasRandomCrcs.getOrDefault(id.group(), false);
        if (isRandom && !FileNames.isInTrunk(id) && connection.storage().computedCrc(id) == checksum.standard()) {
            return NamedCrc.OTHER;
        }
        Checksum again = Checksum.create(!isRandom);
        long stored = size == 0 ? 0 : connection.storage().read(id, 0, again);
        if (stored != size) {
            throw Mismatch.ofSize(stored, size);
        }
        if (again.standard() != checksum.standard()) {
            throw Mismatch.ofCrc(false);
        }
        return again.matches(FileNames.crc(id)) ? NamedCrc.LEGACY : NamedCrc.OTHER;
    }

    /** The number comes from C's {@code rand}. */
    private static boolean mayBeRandom(FileId id) {
        return FileNames.crc(id) >= 0;
    }

    /** In a trunk file, {@code check_file_duplicate} also gives a name the size of its link: another such name. */
    private static boolean mayBeTrunkLink(FileId id) {
        return mayBeRandom(id)
                && FileNames.isInTrunk(id)
                && FileNames.size(id) == id.path().length();
    }

    /** A client that has uploaded nothing to the group finds out once, with a small file that it deletes again. */
    private boolean probeRandomCrcs(FastDfsConnection connection, FileId id) throws IOException {
        if (!hasRandomCrcs.containsKey(id.group())) {
            byte[] bytes = new byte[SAMPLE];
            ThreadLocalRandom.current().nextBytes(bytes);
            Checksum checksum = Checksum.create(true);
            checksum.update(ByteBuffer.wrap(bytes));
            try {
                FileId sample = connection
                        .storage()
                        .upload(false, FileNames.storePath(id), "", SAMPLE, () -> connection.put(bytes));
                try {
                    confirmUpload(connection, sample, SAMPLE, checksum);
                } finally {
                    connection.storage().delete(sample);
                }
            } catch (ErrorStatusException cannotTell) {
                return false;
            }
        }
        return hasRandomCrcs.getOrDefault(id.group(), false);
    }

    /** One server's copy, or one transfer, is corrupt. */
    public static final class Mismatch extends IOException {
        private Mismatch(String message) {
            super(message);
        }

        public static Mismatch ofSize(long actual, long expected) {
            return new Mismatch("there are " + actual + " bytes where the file's name says " + expected);
        }

        private static Mismatch ofCrc(boolean mayBeRandom) {
            String hint = " (if the storages use check_file_duplicate, names hold no CRC: the upload that would tell "
                    + "was refused, so set verify to false)";
            return new Mismatch("the bytes do not match the CRC in the file's name" + (mayBeRandom ? hint : ""));
        }
    }
}
