package dev.connpool.fastdfs;

import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.Secrets;
import dev.connpool.fastdfs.internal.protocol.Names;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.charset.Charset;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** The public URLs of files, as the FastDFS module for nginx serves them. */
final class WebUrls {
    private static final String SETTING = "web-url";

    private final String client;
    private final String base;
    private final boolean hasGroup;
    private final String secretKey;
    private final Charset charset;

    WebUrls(String client, String base, boolean hasGroup, String secretKey, Charset charset) {
        this.client = client;
        this.base = base;
        this.hasGroup = hasGroup;
        this.secretKey = secretKey;
        this.charset = charset;
    }

    /** Checks the setting, and returns it without a final slash. Null or blank means none. */
    static String base(@Nullable String webUrl) {
        if (webUrl == null || webUrl.isBlank()) {
            return "";
        }
        String base = webUrl.strip().replaceAll("/+$", "");
        if (!base.matches("(?i)https?://[^/?#][^?#]*") || !isUri(base)) {
            throw new InvalidSettingException(
                    SETTING + " is " + Names.quote(Secrets.mask(webUrl))
                            + ": write http://host or https://host, with an optional " + "port and path, and no query",
                    SETTING);
        }
        return base;
    }

    URI url(FileId id, Instant issued) {
        if (base.isEmpty()) {
            throw new IllegalStateException(
                    "set web-url of client " + Names.quote(client) + " to get the URL of " + id);
        }
        String query = secretKey.isEmpty() ? "" : signature(id, issued.getEpochSecond());
        return URI.create(
                hasGroup ? base + "/" + id.group() + "/" + id.path() + query : base + "/" + id.path() + query);
    }

    /** The web server signs the name without its group. */
    private String signature(FileId id, long seconds) {
        try {
            byte[] token = MessageDigest.getInstance("MD5").digest((id.path() + secretKey + seconds).getBytes(charset));
            return "?token=" + HexFormat.of().formatHex(token) + "&ts=" + seconds;
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("this JVM has no MD5, which the anti-leech token needs", e);
        }
    }

    private static boolean isUri(String text) {
        try {
            return new URI(text).isAbsolute();
        } catch (URISyntaxException e) {
            return false;
        }
    }
}
