package dev.connpool.autoconfigure;

import static java.util.stream.Collectors.joining;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.util.StringUtils;

/** The keys that exist under {@code pool}, and which of them a mistyped key stands for. */
final class KnownKeys {

    static final String INSTANCES = "pool.instances";
    static final String CHECK_KEYS = "pool.check-keys";

    private static final String TRACKERS = FastDfsProperties.PREFIX + ".trackers";
    private static final String ADDRESS_MAP = FastDfsProperties.PREFIX + ".address-map";

    /** Two slips turn one short word into another, as {@code min-idle} into {@code max-idle}. */
    private static final int LONGEST_KEY_WITH_ONE_SLIP = 8;

    private static final List<String> POOL_KEYS = keysOf(PoolProperties.class).toList();

    private static final List<String> FIXED = Stream.of(
                    POOL_KEYS.stream().map(key -> PoolProperties.PREFIX + "." + key),
                    keysOf(FastDfsProperties.class).map(key -> FastDfsProperties.PREFIX + "." + key),
                    keysOf(SsdbProperties.class).map(key -> SsdbProperties.PREFIX + "." + key),
                    Stream.of(CHECK_KEYS))
            .flatMap(keys -> keys)
            .toList();

    /** Other clients' names for a server's address. Ignoring one would dial the wrong server. */
    private static final Map<String, String> HABITS = Map.of(
            flatten("pool.trackers"), TRACKERS,
            flatten("pool.fastdfs"), TRACKERS,
            flatten("pool.fastdfs.tracker-list"), TRACKERS,
            flatten("pool.fastdfs.tracker-server"), TRACKERS,
            flatten("pool.fastdfs.tracker-servers"), TRACKERS,
            flatten("pool.ssdb.host"), "pool.ssdb.address",
            flatten("pool.ssdb.auth"), "pool.ssdb.password");

    private KnownKeys() {}

    /**
     * The key that a name sets, if there is one. In a variable an underscore stands for a dot, and
     * for either every dash or none.
     */
    static Optional<String> match(ConfigurationPropertyName name, boolean variable) {
        String written = flatten(name.toString());
        return candidatesFor(name)
                .filter(key -> written.startsWith(flatten(key)))
                .filter(key -> sets(name, key) || (variable && sets(name, key.replace('-', '.'))))
                .findFirst();
    }

    private static boolean sets(ConfigurationPropertyName name, String key) {
        ConfigurationPropertyName known = ConfigurationPropertyName.adapt(key, '.');
        String flat = flatten(key);
        return known.equals(name)
                || (flat.equals(flatten(TRACKERS)) && known.isParentOf(name) && name.isLastElementIndexed())
                || (flat.equals(flatten(ADDRESS_MAP)) && known.isAncestorOf(name));
    }

    /** The key that has a list or a map below it where it takes none. Boot would ignore those values. */
    static Optional<String> misshapen(ConfigurationPropertyName name) {
        return candidatesFor(name)
                .filter(key -> {
                    ConfigurationPropertyName known = ConfigurationPropertyName.adapt(key, '.');
                    // A map below a shared key, such as pool.required.size, may be the application's own.
                    boolean ours = known.getNumberOfElements() > 2 || name.isLastElementIndexed();
                    return ours && known.isAncestorOf(name);
                })
                .findFirst();
    }

    /** Every key that a name could be, taking any of its middle parts as the name of an instance. */
    private static Stream<String> candidatesFor(ConfigurationPropertyName name) {
        Stream<String> ofInstances = IntStream.range(3, name.getNumberOfElements())
                .mapToObj(end -> instancePrefix(instanceName(name, end)) + ".")
                .flatMap(prefix -> POOL_KEYS.stream().map(key -> prefix + key));
        return Stream.concat(FIXED.stream(), ofInstances);
    }

    /** The key that a name misses by a slip or two, if there is one. */
    static Optional<String> nearMiss(ConfigurationPropertyName name) {
        if (name.isLastElementIndexed()) {
            return nearMiss(name.getParent());
        }
        String written = flatten(name.toString());
        if (HABITS.containsKey(written)) {
            return Optional.of(HABITS.get(written));
        }
        List<String> candidates = candidatesFor(name).toList();
        if (candidates.stream().noneMatch(key -> slips(written, flatten(key)) <= allowedSlips(key))) {
            return Optional.empty();
        }
        return candidates.stream().min(Comparator.comparingInt(key -> slips(written, flatten(key))));
    }

    /** The prefix of one pool's settings, in canonical form. */
    static String instancePrefix(String pool) {
        String words = DataObjectPropertyName.toDashedForm(pool)
                .replaceAll("[^a-z0-9]+", " ")
                .strip();
        // A name with no Latin letter or digit can only be written in brackets.
        return INSTANCES + (words.isEmpty() ? "[" + pool + "]" : "." + words.replace(' ', '-'));
    }

    /** Drops what differs between the spellings of one key in files and in variables. */
    static String flatten(String key) {
        return StringUtils.deleteAny(key.toLowerCase(Locale.ROOT), ".-_[]");
    }

    private static String instanceName(ConfigurationPropertyName name, int end) {
        return IntStream.range(2, end)
                .mapToObj(i -> name.getElement(i, Form.ORIGINAL))
                .collect(joining("-"));
    }

    private static int allowedSlips(String key) {
        return flatten(key.substring(key.lastIndexOf('.'))).length() > LONGEST_KEY_WITH_ONE_SLIP ? 2 : 1;
    }

    /** Counts the letters added, dropped, changed or swapped with a neighbour. */
    private static int slips(String a, String b) {
        int[][] cost = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    cost[i][j] = i + j;
                    continue;
                }
                int changed = cost[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                cost[i][j] = Math.min(changed, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
                }
            }
        }
        return cost[a.length()][b.length()];
    }

    private static Stream<String> keysOf(Class<? extends PoolProperties> type) {
        return Arrays.stream(type.getMethods())
                .map(Method::getName)
                .filter(name -> name.startsWith("set"))
                .map(name -> DataObjectPropertyName.toDashedForm(name.substring("set".length())))
                .sorted();
    }
}
