package dev.connpool.core;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Masks credentials. Drivers quote their URL in errors, so the pool passes a factory's text and failures through here
 * before they reach a log, an exception, a health report or a meter. Where a text could be read either way, it is masked.
 */
public final class Secrets {
    /** What stands in place of a secret. */
    public static final String MASK = "******";

    // What comes before the '@' of an address. People do not escape their passwords, so these may hold '/', '@' or ' '.
    private static final String USER = "[^\\s/:\\[]{0,256}:";
    private static final String NOT_A_PORT = "(?!\\d+\\b)";
    private static final String NOT_A_PORT_AND_QUERY = "(?!\\d+[/;?][^\\s@]{0,1024}=)";
    private static final Pattern USER_INFO = Pattern.compile("(?:"
            + String.join(
                    "|",
                    "(?<=://)" + USER + NOT_A_PORT + "[^@\\r\\n]{0,256}+\\S{0,1024}",
                    "(?<=://)" + USER + NOT_A_PORT_AND_QUERY + "\\S{1,1024}",
                    "(?<=://)[^\\s/;?]{1,1024}",
                    "(?<=jdbc:oracle:(?:thin|oci):)\\S{1,1024}",
                    "(?<![^\\s'\"(])(?!jdbc:)[\\w.-]{1,256}:(?!\\S{0,256}//)\\S{1,1024}")
            + ")(?=@)");

    private static final Pattern PARAMETER = Pattern.compile(
            "(?i)((?:password\\d?|passwd|passphrase|pass|pwd|secret|token|key)=)(?:'[^']*'|\"[^\"]*\"|\\{[^}]*}|[^\\s&;]+)");

    private Secrets() {}

    /** The text, with the user and password of each URL and the value of each parameter such as {@code password=} masked. */
    public static String mask(String text) {
        return USER_INFO
                .matcher(PARAMETER.matcher(text).replaceAll("$1" + MASK))
                .replaceAll(MASK);
    }

    /**
     * The failure itself if its stack trace shows no credentials. Otherwise a copy that prints the same, masked: a message
     * cannot be changed, so each exception that shows or leads to a secret is replaced, and loses its type.
     */
    public static Throwable mask(Throwable failure) {
        return mask(failure, identitySet());
    }

    private static Throwable mask(Throwable failure, Set<Throwable> copied) {
        if (!showsSecret(failure, identitySet())) {
            return failure;
        }
        Throwable copy = new MaskedException(failure);
        // Causes may form a cycle.
        if (copied.add(failure)) {
            if (failure.getCause() != null) {
                copy.initCause(mask(failure.getCause(), copied));
            }
            Stream.of(failure.getSuppressed()).forEach(suppressed -> copy.addSuppressed(mask(suppressed, copied)));
        }
        return copy;
    }

    private static boolean showsSecret(@Nullable Throwable failure, Set<Throwable> seen) {
        if (failure == null || !seen.add(failure)) {
            return false;
        }
        String text = failure.toString();
        return !mask(text).equals(text)
                || showsSecret(failure.getCause(), seen)
                || Stream.of(failure.getSuppressed()).anyMatch(suppressed -> showsSecret(suppressed, seen));
    }

    private static Set<Throwable> identitySet() {
        return Collections.newSetFromMap(new IdentityHashMap<>());
    }

    /** Prints as the original does, under the original's class name. */
    private static final class MaskedException extends Exception {
        private final String description;

        MaskedException(Throwable original) {
            super(original.getMessage() == null ? null : mask(original.getMessage()));
            description = mask(original.toString());
            setStackTrace(original.getStackTrace());
        }

        @Override
        @SuppressWarnings("OverrideThrowableToString")
        public String toString() {
            return description;
        }
    }
}
