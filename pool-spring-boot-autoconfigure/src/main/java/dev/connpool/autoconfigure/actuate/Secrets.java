package dev.connpool.autoconfigure.actuate;

import java.util.regex.Pattern;

/** Masks credentials in text from an application's own factory, as drivers quote their URL in errors. */
final class Secrets {

    static final String MASK = "******";

    private static final Pattern USER_INFO = Pattern.compile("(?<=://)[^\\s/]*(?=@)");
    private static final Pattern PARAMETER =
            Pattern.compile("(?i)((?:password|passwd|pwd|secret|token|key)=)[^\\s&;]+");

    private Secrets() {}

    static String mask(String text) {
        return PARAMETER.matcher(USER_INFO.matcher(text).replaceAll(MASK)).replaceAll("$1" + MASK);
    }
}
