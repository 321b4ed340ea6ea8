package dev.connpool.benchmarks.operator;

import java.util.Base64;
import java.util.Map;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/**
 * A stored image, whose bytes and metadata follow from its number.
 *
 * @param thumbnail its id, or null if storing it failed
 */
record Photo(long number, String id, @Nullable String thumbnail) {
    static byte[] content(long number) {
        return bytes(number, 16 * 1024);
    }

    static byte[] thumbnailContent(long number) {
        return bytes(~number, 2 * 1024);
    }

    static Map<String, String> metadata(long number) {
        return Map.of("name", "photo-" + number + ".jpg", "content-type", "image/jpeg");
    }

    /** The address of the storage that took the upload, with which the name begins. */
    String sourceHost() {
        int name = id.lastIndexOf('/') + 1;
        byte[] ip = Base64.getUrlDecoder().decode(id.substring(name, name + 8));
        return "%d.%d.%d.%d".formatted(ip[0] & 255, ip[1] & 255, ip[2] & 255, ip[3] & 255);
    }

    private static byte[] bytes(long seed, int count) {
        byte[] bytes = new byte[count];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }
}
