package dev.connpool.autoconfigure.web;

import dev.connpool.core.PoolException;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.spring.InvalidFileException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.BiConsumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/**
 * What a caller is told of a failure that the application did not handle. The client's own messages name servers, so
 * they go to the log, and the caller gets a fixed sentence.
 */
record HttpFailure(HttpStatus status, String reason, boolean retryable) {
    private static final Log LOG = LogFactory.getLog(HttpFailure.class);

    /**
     * Sets the headers of the reply and returns the exception that Spring makes the rest from, or returns null if the
     * failure is none of ours.
     */
    static @Nullable ResponseStatusException translate(Throwable thrown, BiConsumer<String, String> headers) {
        Throwable cause = unwrap(thrown);
        HttpFailure failure = of(cause);
        if (failure == null) {
            return null;
        }
        if (failure.status.is5xxServerError()) {
            LOG.warn("Answering " + failure.status + ": " + cause.getMessage());
        } else {
            LOG.debug("Answering " + failure.status, cause);
        }
        // The controller may have allowed caches to keep the file that it meant to send.
        headers.accept(HttpHeaders.CACHE_CONTROL, "no-store");
        if (failure.retryable) {
            headers.accept(HttpHeaders.RETRY_AFTER, "1");
        }
        // With no cause, which an error page may be set to show.
        return new ResponseStatusException(failure.status, failure.reason);
    }

    static boolean isOurs(Throwable thrown) {
        return of(unwrap(thrown)) != null;
    }

    /** Looks only through wrappers with no meaning of their own: an application's exception is its own to answer. */
    private static Throwable unwrap(Throwable thrown) {
        boolean wrapper = thrown instanceof IOException
                || thrown instanceof UncheckedIOException
                || thrown instanceof CompletionException
                || thrown instanceof ExecutionException;
        return wrapper && thrown.getCause() != null ? unwrap(thrown.getCause()) : thrown;
    }

    private static @Nullable HttpFailure of(Throwable failure) {
        if (failure instanceof FastDfsException.NotFound) {
            return new HttpFailure(HttpStatus.NOT_FOUND, "There is no such file.", false);
        }
        if (failure instanceof FileId.Malformed) {
            return new HttpFailure(HttpStatus.BAD_REQUEST, "That is not a FastDFS file id.", false);
        }
        if (failure instanceof InvalidFileException) {
            return new HttpFailure(HttpStatus.BAD_REQUEST, String.valueOf(failure.getMessage()), false);
        }
        if (failure instanceof FastDfsException.BadRequest) {
            return new HttpFailure(HttpStatus.BAD_REQUEST, "The file storage refuses this request.", false);
        }
        if (failure instanceof FastDfsException.NoSpace) {
            return new HttpFailure(HttpStatus.INSUFFICIENT_STORAGE, "The file storage is full.", false);
        }
        if (failure instanceof FastDfsException.Corrupt) {
            return new HttpFailure(HttpStatus.BAD_GATEWAY, "The stored file does not match its CRC.", false);
        }
        if (failure instanceof FastDfsException.OutcomeUnknown) {
            return new HttpFailure(
                    HttpStatus.SERVICE_UNAVAILABLE, "The file storage did not confirm the change.", false);
        }
        if (failure instanceof FastDfsException.Unavailable) {
            return new HttpFailure(HttpStatus.SERVICE_UNAVAILABLE, "The file storage does not answer.", true);
        }
        if (failure instanceof PoolException) {
            return new HttpFailure(HttpStatus.SERVICE_UNAVAILABLE, "No connection is available just now.", true);
        }
        if (failure instanceof FastDfsException) {
            return new HttpFailure(HttpStatus.BAD_GATEWAY, "The transfer of the file failed.", false);
        }
        return null;
    }
}
