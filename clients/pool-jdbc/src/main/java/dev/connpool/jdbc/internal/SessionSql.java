package dev.connpool.jdbc.internal;

import java.util.EnumSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a borrower's SQL may have done to its session, going by the first words of each statement.
 *
 * <p>This is no parser: a semicolon in a literal starts a statement too. A false match only makes the return restore
 * something that had not changed.
 */
final class SessionSql {
    private static final String SET = "(?:alter\\s+session\\s+)?(?:re)?set\\s+(?:session\\s+|current\\s+)?\"?";

    /** A {@code BEGIN} that other words follow opens a block of code. */
    private static final Pattern BEGINS = pattern("begin\\s*+(?:$|[;/-]|(?:tran|transaction|work|distributed|isolation"
            + "|read|deferred|immediate|exclusive)\\b)|start\\s+transaction|savepoint\\b"
            + "|set\\b[^;]*(?:autocommit|implicit_transactions)");

    private static final Pattern USES = pattern("use\\b|" + SET + "(?:catalog|database)\\b");
    private static final Pattern SETS_SCHEMA = pattern(SET + "(?:search_path|schema|current_schema)\\b");
    private static final Pattern SETS_ROLE =
            pattern("use\\s+role\\b|" + SET + "(?:role|(?:session_)?authorization)\\b");
    private static final Pattern SETS_ISOLATION = pattern(SET + "(?!local\\b)[^;']*isolation");
    private static final Pattern SETS_TRANSACTION = pattern("set\\s+transaction\\b");
    private static final Pattern RESETS_ALL = pattern("(?:reset|discard)\\s+all\\b");

    /** PostgreSQL's function for {@code SET}. A last argument of {@code true} makes it {@code SET LOCAL}. */
    private static final Pattern SET_CONFIG =
            pattern("set_config\\s*\\(\\s*(?:('search_path')|('role')|\\?)(?![^()]*,\\s*true\\s*\\))");

    private final Dialect dialect;
    private final Set<Setting> changed = EnumSet.noneOf(Setting.class);
    private boolean mayHaveBegun;

    SessionSql(Dialect dialect) {
        this.dialect = dialect;
    }

    private static Pattern pattern(String regex) {
        return Pattern.compile(regex, Pattern.CASE_INSENSITIVE);
    }

    /** Whether a transaction may have been begun since this was last asked. */
    boolean takeBegun() {
        boolean begun = mayHaveBegun;
        mayHaveBegun = false;
        return begun;
    }

    /** The settings that may have changed, for the reset to take and clear. */
    Set<Setting> changed() {
        return changed;
    }

    void inspect(String sql) {
        int start = 0;
        do {
            start = firstWord(sql, start);
            if (mayMatch(sql, start)) {
                match(sql, start);
            }
            start = sql.indexOf(';', start) + 1;
        } while (start > 0);

        if (dialect == Dialect.POSTGRESQL && (sql.contains("set_config") || sql.contains("SET_CONFIG"))) {
            matchSetConfig(sql);
        }
    }

    /** Skips white space and comments. */
    private static int firstWord(String sql, int from) {
        int at = from;
        while (at < sql.length() && sql.charAt(at) < 'A') {
            if (sql.charAt(at) <= ' ') {
                at++;
            } else if (sql.startsWith("/*", at)) {
                at = after("*/", sql, at + 2);
            } else if (sql.startsWith("--", at) || sql.charAt(at) == '#') {
                at = after("\n", sql, at);
            } else {
                break;
            }
        }
        return at;
    }

    private static int after(String end, String sql, int from) {
        int at = sql.indexOf(end, from);
        return at < 0 ? sql.length() : at + end.length();
    }

    /** Keeps queries and updates away from the patterns, by their first and third letters. */
    private static boolean mayMatch(String sql, int start) {
        if (start + 2 >= sql.length()) {
            return false;
        }
        int third = sql.charAt(start + 2) | ' '; // lower case
        return switch (sql.charAt(start) | ' ') {
            case 's' -> third != 'l'; // SET, START, SAVEPOINT
            case 'u' -> third == 'e'; // USE
            case 'b' -> third == 'g'; // BEGIN
            case 'a' -> third == 't'; // ALTER
            case 'r', 'd' -> third == 's'; // RESET, DISCARD
            default -> false;
        };
    }

    private void match(String sql, int start) {
        mayHaveBegun |= matches(BEGINS, sql, start);
        boolean all = matches(RESETS_ALL, sql, start);
        // USE names a catalog in some databases, and a schema in others.
        boolean uses = matches(USES, sql, start);
        if (uses) {
            changed.add(Setting.CATALOG);
        }
        if (all || uses || matches(SETS_SCHEMA, sql, start)) {
            changed.add(Setting.SCHEMA);
        }
        if (all || matches(SETS_ROLE, sql, start)) {
            changed.add(Setting.ROLE);
        }
        // In some databases, such as SQL Server, SET TRANSACTION lasts for the session.
        boolean endsWithTransaction = dialect == Dialect.POSTGRESQL && matches(SETS_TRANSACTION, sql, start);
        if (all || (!endsWithTransaction && matches(SETS_ISOLATION, sql, start))) {
            changed.add(Setting.ISOLATION);
        }
    }

    private static boolean matches(Pattern pattern, String sql, int start) {
        return pattern.matcher(sql).region(start, sql.length()).lookingAt();
    }

    /** A name that is a parameter may be either setting. */
    private void matchSetConfig(String sql) {
        for (Matcher call = SET_CONFIG.matcher(sql); call.find(); ) {
            if (call.group(2) == null) {
                changed.add(Setting.SCHEMA);
            }
            if (call.group(1) == null) {
                changed.add(Setting.ROLE);
            }
        }
    }
}
