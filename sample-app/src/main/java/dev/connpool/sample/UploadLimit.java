package dev.connpool.sample;

import java.util.stream.LongStream;
import org.springframework.boot.servlet.autoconfigure.MultipartProperties;
import org.springframework.stereotype.Component;

/** The largest file that the application takes. A negative setting means no limit. */
@Component
final class UploadLimit {
    private final long bytes;

    UploadLimit(MultipartProperties multipart) {
        bytes = LongStream.of(
                        multipart.getMaxFileSize().toBytes(),
                        multipart.getMaxRequestSize().toBytes())
                .filter(limit -> limit >= 0)
                .min()
                .orElse(Long.MAX_VALUE);
    }

    boolean isSet() {
        return bytes != Long.MAX_VALUE;
    }

    long bytes() {
        return bytes;
    }

    String text() {
        return Sizes.format(bytes);
    }
}
