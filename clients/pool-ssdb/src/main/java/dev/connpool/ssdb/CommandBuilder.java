package dev.connpool.ssdb;

import dev.connpool.ssdb.internal.protocol.Request;
import dev.connpool.ssdb.internal.protocol.Status;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Collects the arguments of a typed command, encoding each with the codec of its kind. */
final class CommandBuilder<K, V> {
    private final RawCommands<K, V> commands;
    private final String command;
    private final List<Object> arguments = new ArrayList<>(4);

    private CommandBuilder(RawCommands<K, V> commands, String command) {
        this.commands = commands;
        this.command = command;
    }

    static <K, V> CommandBuilder<K, V> call(RawCommands<K, V> commands, String command) {
        return new CommandBuilder<>(commands, command);
    }

    /** Starts a command whose first argument is a key or a name. */
    static <K, V> CommandBuilder<K, V> call(RawCommands<K, V> commands, String command, K key) {
        return call(commands, command).key(key);
    }

    static <T> T present(String command, String what, @Nullable T argument) {
        if (argument == null) {
            throw new IllegalArgumentException("SSDB " + command + ": " + what + " is null");
        }
        return argument;
    }

    CommandBuilder<K, V> key(K key) {
        return encoded(commands.keyCodec(), present(command, "a key or name", key));
    }

    CommandBuilder<K, V> value(V value) {
        return encoded(commands.valueCodec(), present(command, "a value", value));
    }

    /** Text is left to {@link Request}, which refuses too much of it before making a copy. */
    private <T> CommandBuilder<K, V> encoded(SsdbCodec<T> codec, T argument) {
        return raw(codec.equals(SsdbCodec.TEXT) ? argument : codec.encode(argument));
    }

    CommandBuilder<K, V> raw(Object argument) {
        arguments.add(argument);
        return this;
    }

    CommandBuilder<K, V> number(long number) {
        return raw(number);
    }

    /** Adds the range of a read, which takes fewer requests if the members are text. */
    CommandBuilder<K, V> scores(long min, long max) {
        return number(min).raw(commands.keyCodec().equals(SsdbCodec.TEXT) ? new Request.TextBound(max) : max);
    }

    /** Adds a count or an offset, which the server would read as a huge one if it were negative. */
    CommandBuilder<K, V> count(long count) {
        if (count < 0) {
            throw new IllegalArgumentException(
                    "SSDB " + command + ": a count or offset cannot be negative, but is " + count);
        }
        return number(count);
    }

    /** Adds whole seconds, rounded up so that a key never expires early. */
    CommandBuilder<K, V> seconds(Duration time) {
        long seconds = present(command, "the time to live", time).toSeconds();
        return number(time.toNanosPart() > 0 && seconds < Long.MAX_VALUE ? seconds + 1 : seconds);
    }

    SsdbReply send() {
        return commands.request(command, arguments());
    }

    Optional<V> sendForValue() {
        return send().value(commands.valueCodec());
    }

    List<V> sendForValues() {
        return send().values(commands.valueCodec());
    }

    /** Sends with all the keys. */
    SsdbReply sendKeys(Collection<? extends K> keys) {
        present(command, "the collection", keys).forEach(this::key);
        return sendUnless(keys.isEmpty());
    }

    /** Sends with all the entries, and returns the count that the server answers. */
    <T> long sendEntries(Map<? extends K, ? extends T> entries, BiConsumer<CommandBuilder<K, V>, T> add) {
        present(command, "the map", entries)
                .forEach((key, value) -> add.accept(key(key), present(command, "a value", value)));
        return sendUnless(entries.isEmpty()).optionalNumber().orElse(0);
    }

    /** Answers with a miss where there is nothing to ask, which the server would call an error. */
    SsdbReply sendUnless(boolean nothingToAsk) {
        return nothingToAsk ? new SsdbReply(command, "", List.of(Status.NOT_FOUND)) : send();
    }

    String command() {
        return command;
    }

    Object[] arguments() {
        return arguments.toArray();
    }
}
