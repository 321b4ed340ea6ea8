package dev.connpool.autoconfigure.web;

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

    boolean saysNotModified(HttpHeaders request) {
        String tags = request.getFirst(HttpHeaders.IF_NONE_MATCH);
        if (tags == null) {
            return lastModified >= 0 && request.getIfModifiedSince() >= lastModified;
        }
        if (entityTag == null) {
            return false;
        }
        ETag ours = ETag.create(entityTag);
        return ETag.parse(tags).stream().anyMatch(tag -> tag.isWildcard() || tag.compare(ours, false));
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
