package dev.connpool.fastdfs;

import java.io.IOException;

/**
 * Checks whole transfers against the size and CRC in an ordinary file's name.
 *
 * <p>A name does not say which of the two CRCs it holds, and the old one is many times slower. So only the standard one
 * is computed until it fails to match. That file is then read once more for the old CRC, and if that matches, the
 * cluster has old files and both are computed from then on.
 */
final class Verifier {
    private final boolean enabled;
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
     * Checks that these bytes are the file's. It may use the wire, and so overwrite its last chunk, unless the checksum
     * matches at once.
     */
    void confirm(Wire wire, FileId id, long size, Checksum checksum) throws IOException {
        if (enabled && size != id.size()) {
            throw Mismatch.ofSize(size, id.size());
        }
        if (!checksum.matches(id.crc()) && !matchesLegacy(wire, id, checksum)) {
            throw new Mismatch("the bytes do not match the CRC in the file's name");
        }
    }

    private boolean matchesLegacy(Wire wire, FileId id, Checksum checksum) throws IOException {
        if (id.size() == 0 || checksum.hasLegacy() || wire.storage().download(id, 0, 0) != id.size()) {
            return false;
        }
        Checksum again = Checksum.create(true);
        while (wire.hasBody()) {
            again.update(wire.chunk());
        }
        boolean matches = again.standard() == checksum.standard() && again.matches(id.crc());
        if (matches) {
            hasLegacyFiles = true;
        }
        return matches;
    }

    /** One server's copy, or one transfer, is corrupt. */
    static final class Mismatch extends IOException {
        private Mismatch(String message) {
            super(message);
        }

        static Mismatch ofSize(long actual, long expected) {
            return new Mismatch("there are " + actual + " bytes where the file's name says " + expected);
        }
    }
}
