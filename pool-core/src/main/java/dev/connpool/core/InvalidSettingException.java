package dev.connpool.core;

import java.util.List;

/** A setting is malformed or out of range, or two contradict each other. */
public final class InvalidSettingException extends IllegalArgumentException {
    private final List<String> settings;

    /** Creates the exception; {@code settings} are the keys at fault, such as {@code max-active}. */
    public InvalidSettingException(String message, String... settings) {
        super(message);
        this.settings = List.of(settings);
    }

    /** The keys at fault, in kebab case and without a prefix. */
    public List<String> settings() {
        return settings;
    }
}
