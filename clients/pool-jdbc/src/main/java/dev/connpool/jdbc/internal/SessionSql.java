package dev.connpool.jdbc.internal;

import dev.connpool.jdbc.internal.SqlLexer.Syntax;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a borrower's SQL may have done to its session. A false alarm costs a reset, so ordinary statements raise none. */
final class SessionSql {
    enum Effect {
        /** Begun or prepared a transaction that JDBC does not know of. */
        TRANSACTION,
        /** Run code that the pool cannot read, such as a stored procedure. */
        PROCEDURE,
        /** Changed the session. */
        SESSION,
        /** Taken a lock, and not released it. This and the next come with {@link #SESSION}, and only decide what is logged. */
        LOCK,
        /** Created a temporary table, and not dropped it. */
        TABLE,
        /** Made a transaction or the session read-only, so that a refused write says nothing about the server. */
        READ_ONLY
    }

    private static final Set<String> ORDINARY =
            words("select insert update delete merge replace upsert with values table"
                    + " show explain describe desc create alter drop truncate rename comment grant revoke analyze vacuum refresh"
                    + " copy notify commit rollback release fetch move close unlock");
    private static final Set<String> CHANGING =
            words("reset discard use listen prepare handler flush backup attach setuser");

    /** After any other word, {@code BEGIN} opens a block of code. */
    private static final Set<String> AFTER_BEGIN =
            words("; tran transaction work distributed isolation read deferrable deferred immediate exclusive");

    private static final Set<String> TEMPORARY = words("temp temporary volatile");
    private static final String[] LOCKING = {
        "get_lock",
        "pg_advisory_lock",
        "pg_advisory_lock_shared",
        "pg_try_advisory_lock",
        "pg_try_advisory_lock_shared",
        "sp_getapplock"
    };
    private static final String[] UNLOCKING = {
        "unlock",
        "release_lock",
        "release_all_locks",
        "pg_advisory_unlock",
        "pg_advisory_unlock_all",
        "sp_releaseapplock"
    };

    private static final int CACHE_SIZE = 128;
    private static final int MAX_CACHED_LENGTH = 4096;

    private final Dialect dialect;
    private final Syntax syntax;
    private final Set<Effect> effects = EnumSet.noneOf(Effect.class);

    /** SQL that has no effect, by its hash. Most applications repeat a few statements. */
    private final @Nullable String[] harmless = new String[CACHE_SIZE];

    private boolean sawSql;

    SessionSql(Dialect dialect) {
        this.dialect = dialect;
        this.syntax = dialect.syntax;
    }

    private static Set<String> words(String text) {
        return Set.of(text.split(" "));
    }

    boolean has(Effect effect) {
        return effects.contains(effect);
    }

    void add(Effect effect) {
        effects.add(effect);
        if (effect == Effect.LOCK || effect == Effect.TABLE) {
            effects.add(Effect.SESSION);
        }
    }

    boolean hasEffects() {
        return !effects.isEmpty();
    }

    boolean sawSql() {
        return sawSql;
    }

    void clear() {
        effects.clear();
        sawSql = false;
    }

    void inspect(String sql) {
        sawSql = true;
        int slot = sql.length() > MAX_CACHED_LENGTH ? -1 : sql.hashCode() & (CACHE_SIZE - 1);
        // Once there is an effect, harmless SQL may undo it.
        if (slot < 0 || hasEffects() || !sql.equals(harmless[slot])) {
            read(dialect.lexer(sql), sql.indexOf('?') >= 0);
            if (slot >= 0 && !hasEffects()) {
                harmless[slot] = sql;
            }
        }
    }

    private void read(SqlLexer token, boolean hasParameters) {
        String verb = "";
        while (token.next()) {
            if (token.is(';')) {
                verb = "";
            } else if (verb.equals("set statement")) { // MariaDB's, whose variables end with the statement after FOR
                verb = token.is("for") ? "" : verb;
            } else if ((verb.isEmpty() && !token.is('(')) || startsWithoutSemicolon(token)) {
                verb = readVerb(token, hasParameters);
            }
            readWithin(verb, token);
        }
    }

    private boolean startsWithoutSemicolon(SqlLexer token) {
        return syntax == Syntax.SQL_SERVER
                && (token.is("set")
                        || token.is("begin")
                        || token.is("exec")
                        || token.is("execute")
                        || token.is("setuser")
                        || (token.is("use") && !Set.of("hint", "plan").contains(token.peek(1))));
    }

    /** Judges a statement by how it begins. */
    private String readVerb(SqlLexer token, boolean hasParameters) {
        String verb = token.peek(0);
        String second = token.peek(1);
        switch (verb) {
            case "begin" ->
                add(second.isEmpty() || AFTER_BEGIN.contains(second) ? Effect.TRANSACTION : Effect.PROCEDURE);
            case "start", "savepoint", "xa" -> add(Effect.TRANSACTION);
            case "set" -> {
                if (second.equals("statement") && syntax == Syntax.MYSQL) {
                    return "set statement";
                }
                readSet(second, token.peek(2), hasParameters);
            }
            case "exec", "execute" -> add(second.equals("as") ? Effect.SESSION : Effect.PROCEDURE);
            case "pragma" -> addIf(Set.of("=", ".").contains(token.peek(2)), Effect.SESSION);
            case "lock" -> addIf(syntax == Syntax.MYSQL, Effect.LOCK); // Elsewhere it ends with the transaction.
            case "drop" -> effects.remove(Effect.TABLE);
            default -> {
                addIf(CHANGING.contains(verb) || (verb.equals("alter") && second.equals("session")), Effect.SESSION);
                addIf(!ORDINARY.contains(verb), Effect.PROCEDURE);
            }
        }
        return verb;
    }

    private void readSet(String second, String third, boolean hasParameters) {
        boolean isScoped = switch (syntax) {
            case POSTGRESQL -> Set.of("local", "constraints", "transaction").contains(second);
            case MYSQL -> second.equals("transaction");
            // A local variable, a column of an UPDATE, or an option that ends with its call of sp_executesql.
            case SQL_SERVER ->
                second.equals("@") || "=.+-*/%&|^".contains(third) || (hasParameters && second.equals("nocount"));
            case H2, OTHER -> second.startsWith("constraint") || (second.equals("transaction") && third.equals("read"));
        };
        addIf(!isScoped, Effect.SESSION);
        addIf(second.equals("transaction"), Effect.TRANSACTION);
    }

    /** Judges a word that counts anywhere in a statement. */
    private void readWithin(String verb, SqlLexer token) {
        if (token.is("set_config")) {
            addIf(!isLocal(token.fork()), Effect.SESSION);
        } else if (isOneOf(token, LOCKING)) {
            add(Effect.LOCK);
        } else if (isOneOf(token, UNLOCKING)) {
            effects.remove(Effect.LOCK);
        } else if (!verb.equals("drop") && (token.is("pg_temp") || createsTemporaryTable(verb, token))) {
            addIf(has(Effect.TABLE) || !isDroppedOnCommit(token.fork()), Effect.TABLE);
        } else if (token.is("autocommit") || token.is("implicit_transactions") || token.is("chain")) {
            addIf(Set.of("set", "commit", "rollback").contains(verb), Effect.TRANSACTION);
        } else if (token.is("only") || token.is("transaction_read_only") || token.is("default_transaction_read_only")) {
            addIf(Set.of("set", "begin", "start").contains(verb), Effect.READ_ONLY);
        } else if (token.is("sp_set_session_context") || token.is("sp_setapprole") || assignsVariable(verb, token)) {
            add(Effect.SESSION);
        }
    }

    /** Whether a call of PostgreSQL's {@code set_config} has {@code true} for its last argument. */
    private static boolean isLocal(SqlLexer token) {
        boolean last = false;
        for (int depth = 0; token.next(); last = token.is("true")) {
            depth += token.is('(') ? 1 : token.is(')') ? -1 : 0;
            if (depth <= 0) {
                break;
            }
        }
        return last;
    }

    private static boolean isDroppedOnCommit(SqlLexer token) {
        while (token.next() && !token.is(';')) {
            if (token.is("commit")) {
                return token.peek(1).equals("drop");
            }
        }
        return false;
    }

    private boolean createsTemporaryTable(String verb, SqlLexer token) {
        boolean selectsInto = token.is("into") && (verb.equals("select") || verb.equals("with"));
        if (syntax == Syntax.SQL_SERVER) {
            return (token.is("into") || token.is("table")) && token.peek(1).equals("#");
        }
        // A global temporary table is part of the schema, unless it is declared, or PostgreSQL's.
        boolean qualifies = token.is("create")
                || token.is("replace")
                || token.is("local")
                || token.is("private")
                || (token.is("global") && (syntax == Syntax.POSTGRESQL || verb.equals("declare")));
        return (selectsInto || qualifies) && TEMPORARY.contains(token.peek(1));
    }

    private boolean assignsVariable(String verb, SqlLexer token) {
        return switch (syntax) {
            case MYSQL, H2 ->
                (token.is(':') && token.peek(1).equals("="))
                        || (token.is("into") && token.peek(1).equals("@"))
                        || (token.is("set")
                                && token.peek(1).equals("(")
                                && token.peek(2).equals("@"));
            case POSTGRESQL -> verb.equals("update") && token.is("pg_settings");
            case SQL_SERVER, OTHER -> false;
        };
    }

    private void addIf(boolean condition, Effect effect) {
        if (condition) {
            add(effect);
        }
    }

    private static boolean isOneOf(SqlLexer token, String[] words) {
        for (String word : words) {
            if (token.is(word)) {
                return true;
            }
        }
        return false;
    }
}
