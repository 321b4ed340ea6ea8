package dev.connpool.benchmarks.harness;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Has contenders take turns, in shuffled order. A machine's speed drifts, and one stall decides the tail of a turn, so a
 * single turn for each would mostly measure luck.
 */
public final class Turns {
    /** Measures one contender once. */
    @FunctionalInterface
    public interface Turn<C, R> {
        R take(C contender) throws Exception;
    }

    private Turns() {}

    /** For each contender, in the given order, the result of each round. */
    public static <C, R> List<List<R>> take(int rounds, List<C> contenders, Turn<C, R> turn) throws Exception {
        List<List<R>> results =
                contenders.stream().<List<R>>map(unused -> new ArrayList<>()).toList();
        List<Integer> order =
                new ArrayList<>(IntStream.range(0, contenders.size()).boxed().toList());
        for (int round = 0; round < rounds; round++) {
            Collections.shuffle(order);
            for (int index : order) {
                results.get(index).add(turn.take(contenders.get(index)));
            }
        }
        return results;
    }

    /** Fills a row of the table for each contender, with the median of each figure that its turns give. */
    public static <C> Table medians(
            Table table, int rounds, List<C> contenders, Function<C, String> label, Turn<C, double[]> turn)
            throws Exception {
        List<List<double[]>> results = take(rounds, contenders, turn);
        for (int row = 0; row < contenders.size(); row++) {
            for (int i = 0; i < table.columns().size(); i++) {
                int column = i;
                List<Double> figures =
                        results.get(row).stream().map(round -> round[column]).toList();
                table.set(label.apply(contenders.get(row)), column, median(figures));
            }
        }
        return table;
    }

    /** One contender's figure over another's, round by round. */
    public static List<Double> ratios(List<Double> one, List<Double> other) {
        return IntStream.range(0, one.size())
                .mapToObj(round -> one.get(round) / other.get(round))
                .toList();
    }

    public static double median(Collection<Double> values) {
        return quantile(values, 0.5);
    }

    static double quantile(Collection<Double> values, double share) {
        return values.stream().sorted().toList().get((int) Math.round(share * (values.size() - 1)));
    }
}
