package dev.connpool.jdbc.internal;

import dev.connpool.core.Secrets;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Keeps passwords out of a failed open. The pool masks URLs by itself, but it does not know a password that was given
 * apart from the URL, and its masked copy of an exception has no SQL state.
 */
final class LoginFailures {
    /** Causes can form a cycle. */
    private static final int MAX_DEPTH = 8;

    private final @Nullable Pattern password;

    /** Masks only whole words, so that a password such as "sa" leaves a message readable. */
    LoginFailures(@Nullable String password) {
        this.password = password == null || password.isBlank()
                ? null
                : Pattern.compile("(?<!\\p{Alnum})" + Pattern.quote(password) + "(?!\\p{Alnum})");
    }

    /** The failure itself if it shows no password. Otherwise a masked copy, with its SQL state, code and stack. */
    Exception mask(Exception failure) {
        return (Exception) mask(failure, 0);
    }

    private Throwable mask(Throwable failure, int depth) {
        if (!showsPassword(failure, depth)) {
            return failure;
        }
        Throwable cause = failure.getCause();
        Throwable maskedCause = cause == null || depth == MAX_DEPTH ? null : mask(cause, depth + 1);
        Exception copy = failure instanceof SQLException sql
                ? new SQLException(
                        mask(String.valueOf(sql.getMessage())), sql.getSQLState(), sql.getErrorCode(), maskedCause)
                : new SQLException(mask(failure.toString()), maskedCause);
        copy.setStackTrace(failure.getStackTrace());
        return copy;
    }

    private boolean showsPassword(@Nullable Throwable failure, int depth) {
        if (failure == null || depth > MAX_DEPTH) {
            return false;
        }
        String message = String.valueOf(failure.getMessage());
        return !mask(message).equals(message)
                || showsPassword(failure.getCause(), depth + 1)
                || (failure instanceof SQLException sql && showsPassword(sql.getNextException(), depth + 1))
                || Arrays.stream(failure.getSuppressed()).anyMatch(other -> showsPassword(other, depth + 1));
    }

    private String mask(String text) {
        return Secrets.mask(password == null ? text : password.matcher(text).replaceAll(Secrets.MASK));
    }
}
