package dev.connpool.fastdfs;

import org.jspecify.annotations.Nullable;

/**
 * A call failed. The message names the operation, the file and the server, as far as they were known. Thrown as itself
 * for a failure on the caller's side, such as a stream that throws, and for a server status that has no subclass.
 */
public class FastDfsException extends RuntimeException {

    /** Creates the exception. */
    public FastDfsException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    /** The file does not exist, by the word of its owner and of every storage that is up, or by this client's delete. */
    public static final class NotFound extends FastDfsException {
        /** Creates the exception. */
        public NotFound(String message) {
            super(message, null);
        }
    }

    /** The disks are full, or down to the space that the cluster reserves. */
    public static final class NoSpace extends FastDfsException {
        /** Creates the exception. */
        public NoSpace(String message) {
            super(message, null);
        }
    }

    /** No tracker or no storage could serve the call. It changed no existing file, and may be repeated later. */
    public static final class Unavailable extends FastDfsException {
        /** Creates the exception. */
        public Unavailable(String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }

    /** The call breaks a rule or a limit of the server or the client, and would fail again. */
    public static final class BadRequest extends FastDfsException {
        /** Creates the exception. */
        public BadRequest(String message) {
            super(message, null);
        }

        /** Creates the exception with a cause. */
        public BadRequest(String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }

    /** The bytes do not match the size or the CRC in the file's name. */
    public static final class Corrupt extends FastDfsException {
        /** Creates the exception. */
        public Corrupt(String message) {
            super(message, null);
        }
    }

    /** A change was sent but not confirmed, so it may have been applied. Look before you repeat it. */
    public static final class OutcomeUnknown extends FastDfsException {
        /** Creates the exception. */
        public OutcomeUnknown(String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }
}
