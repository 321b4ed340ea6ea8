package dev.connpool.jdbc.internal;

import java.util.Locale;

/** Splits SQL into tokens, reading literals, quoted names and comments as the database reads them. It knows no grammar. */
final class SqlLexer {
    enum Syntax {
        POSTGRESQL,
        MYSQL,
        H2,
        SQL_SERVER,
        OTHER
    }

    private enum Kind {
        WORD,
        QUOTED_NAME,
        LITERAL,
        SYMBOL,
        END
    }

    private static final int MAX_DESCRIPTION = 1000;

    private final String sql;
    private final Syntax syntax;
    private final boolean backslashEscapes;
    private Kind kind = Kind.END;
    private int start;
    private int end;

    SqlLexer(String sql, Syntax syntax, boolean backslashEscapes) {
        this.sql = sql;
        this.syntax = syntax;
        this.backslashEscapes = backslashEscapes;
    }

    /** Moves to the next token, and says whether there is one. */
    boolean next() {
        start = skipBlanksAndComments(end);
        end = start;
        kind = start < sql.length() ? readToken(sql.charAt(start)) : Kind.END;
        return kind != Kind.END;
    }

    boolean is(char symbol) {
        return kind == Kind.SYMBOL && sql.charAt(start) == symbol;
    }

    /** Whether the token is this word or quoted name, in any case. */
    boolean is(String word) {
        int quote = kind == Kind.QUOTED_NAME ? 1 : 0;
        return end - start == word.length() + 2 * quote
                && sql.regionMatches(true, start + quote, word, 0, word.length());
    }

    /** A lexer that goes on from this token, and leaves this one where it is. */
    SqlLexer fork() {
        SqlLexer copy = new SqlLexer(sql, syntax, backslashEscapes);
        copy.end = start;
        copy.next();
        return copy;
    }

    /** A token in lower case, counted from the present one. Empty past the end. */
    String peek(int ahead) {
        SqlLexer copy = fork();
        for (int i = 0; i < ahead; i++) {
            copy.next();
        }
        return copy.kind == Kind.LITERAL
                ? "?"
                : sql.substring(copy.start, copy.end).toLowerCase(Locale.ROOT);
    }

    /** The SQL for a log: without comments, and with a question mark for each literal. */
    String withoutLiterals() {
        StringBuilder text = new StringBuilder();
        for (int previousEnd = 0; text.length() < MAX_DESCRIPTION && next(); previousEnd = end) {
            String token = sql.substring(start, end);
            text.append(start > previousEnd ? " " : "").append(kind == Kind.LITERAL ? "?" : token);
            // The session decides whether a backslash hides a quote, and a password needs no quotes in Oracle.
            if (token.contains("\\'") || token.contains("\\\"") || is("identified")) {
                return text.toString().strip() + " ...";
            }
        }
        return text.toString().strip();
    }

    private Kind readToken(char first) {
        end++;
        if (first == '\'' || (first == '"' && (syntax == Syntax.MYSQL || syntax == Syntax.OTHER))) {
            skipQuoted(first, backslashEscapes);
            return Kind.LITERAL;
        }
        if (first == '"'
                || (first == '`' && syntax != Syntax.POSTGRESQL)
                || (first == '[' && syntax == Syntax.SQL_SERVER)) {
            skipQuoted(first == '[' ? ']' : first, false);
            return Kind.QUOTED_NAME;
        }
        if (!isWordPart(first)) {
            return Kind.SYMBOL;
        }
        if (first == '$' && syntax != Syntax.MYSQL && syntax != Syntax.SQL_SERVER) {
            return readDollarQuoted();
        }
        boolean isNumber = first >= '0' && first <= '9';
        while (isWordPart(at(end)) || (isNumber && continuesNumber())) {
            end++;
        }
        if (at(end) == '\'' && syntax == Syntax.POSTGRESQL && is("e")) {
            end++;
            skipQuoted('\'', true);
            return Kind.LITERAL;
        }
        if (at(end) == '\'' && syntax == Syntax.OTHER && (is("q") || is("nq"))) { // Oracle's q'[it's]'
            int bracket = "([{<".indexOf(at(end + 1));
            end = after((bracket < 0 ? at(end + 1) : ")]}>".charAt(bracket)) + "'", end + 2);
            return Kind.LITERAL;
        }
        return isNumber ? Kind.LITERAL : Kind.WORD;
    }

    private boolean continuesNumber() {
        return Character.isDigit(at(end + 1)) && (at(end) == '.' || (at(end) == '-' && (at(end - 1) | ' ') == 'e'));
    }

    /** {@code $tag$text$tag$}, or else the sign of a parameter such as {@code $1}. */
    private Kind readDollarQuoted() {
        int tagEnd = end;
        while (at(tagEnd) != '$' && isWordPart(at(tagEnd))) {
            tagEnd++;
        }
        if (at(tagEnd) != '$') {
            return Kind.SYMBOL;
        }
        end = after(sql.substring(start, tagEnd + 1), tagEnd + 1);
        return Kind.LITERAL;
    }

    /** A doubled quote stands for itself. */
    private void skipQuoted(char quote, boolean escapes) {
        while (end < sql.length()) {
            char next = sql.charAt(end++);
            if (next == quote ? at(end) == quote : escapes && next == '\\') {
                end = Math.min(end + 1, sql.length());
            } else if (next == quote) {
                return;
            }
        }
    }

    private int skipBlanksAndComments(int from) {
        int position = from;
        while (position < sql.length()) {
            char next = sql.charAt(position);
            if (next <= ' ') {
                position++;
            } else if (next == '/' && at(position + 1) == '*') {
                position = afterBlockComment(position + 2);
            } else if (startsLineComment(next, position)) {
                while (position < sql.length()
                        && at(position) != '\n'
                        && (at(position) != '\r' || syntax == Syntax.MYSQL)) {
                    position++;
                }
            } else {
                break;
            }
        }
        return position;
    }

    private boolean startsLineComment(char first, int position) {
        return switch (first) {
            case '-' -> at(position + 1) == '-' && (syntax != Syntax.MYSQL || at(position + 2) <= ' ');
            case '#' -> syntax == Syntax.MYSQL;
            case '/' -> syntax == Syntax.H2 && at(position + 1) == '/';
            default -> false;
        };
    }

    private int afterBlockComment(int from) {
        int position = from;
        if (syntax == Syntax.MYSQL && (sql.startsWith("!", from) || sql.startsWith("M!", from))) {
            position = after("!", from); // The server runs what follows the version.
            while (Character.isDigit(at(position))) {
                position++;
            }
            return position;
        }
        boolean nests = syntax != Syntax.MYSQL && syntax != Syntax.OTHER;
        for (int depth = 1; depth > 0 && position < sql.length(); ) {
            int change = sql.startsWith("*/", position) ? -1 : nests && sql.startsWith("/*", position) ? 1 : 0;
            depth += change;
            position += change == 0 ? 1 : 2;
        }
        return position;
    }

    private int after(String text, int from) {
        int found = sql.indexOf(text, from);
        return found < 0 ? sql.length() : found + text.length();
    }

    private char at(int position) {
        return position < sql.length() ? sql.charAt(position) : 0;
    }

    private static boolean isWordPart(char c) {
        return (c >= 'a' && c <= 'z')
                || (c >= 'A' && c <= 'Z')
                || (c >= '0' && c <= '9')
                || c == '_'
                || c == '$'
                || c > 127;
    }
}
