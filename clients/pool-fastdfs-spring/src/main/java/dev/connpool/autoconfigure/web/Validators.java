package dev.connpool.autoconfigure.web;

import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ETag;
import org.springframework.http.HttpHeaders;

/**
 * A response's entity tag and time, by which conditional requests are judged (RFC 9110, section 13).
 *
 * @param lastModified in milliseconds since the epoch, or -1 for none
 */
record Validators(@Nullable String entityTag, long lastModified) {
    static final Validators NONE = new Validators(null, -1);

    static Validators of(HttpHeaders response) {
        return new Validators(response.getETag(), response.getLastModified());
    }

    /** @param fileTime for a response that gives out no time: the caller may have one from an earlier version */
    boolean failsPrecondition(HttpHeaders request, LongSupplier fileTime) {
        String tags = request.getFirst(HttpHeaders.IF_MATCH);
        if (tags != null) {
            return !matches(tags, true);
        }
        long since = request.getIfUnmodifiedSince();
        return since >= 0 && (lastModified >= 0 ? lastModified : fileTime.getAsLong()) > since;
    }

    boolean saysNotModified(HttpHeaders request) {
        String tags = request.getFirst(HttpHeaders.IF_NONE_MATCH);
        return tags != null ? matches(tags, false) : lastModified >= 0 && request.getIfModifiedSince() >= lastModified;
    }

    private boolean matches(String tags, boolean strongly) {
        return ETag.parse(tags).stream()
                .anyMatch(tag ->
                        tag.isWildcard() || (entityTag != null && tag.compare(ETag.create(entityTag), strongly)));
    }

    /** A client that resumes a download of another version of the file must get the whole file. */
    boolean allowsRange(HttpHeaders request) {
        String version = request.getFirst(HttpHeaders.IF_RANGE);
        if (version == null) {
            return true;
        }
        if (version.startsWith("\"")) {
            return version.equals(entityTag);
        }
        try {
            return lastModified >= 0 && request.getFirstDate(HttpHeaders.IF_RANGE) == lastModified;
        } catch (IllegalArgumentException notADate) {
            return false;
        }
    }
}
