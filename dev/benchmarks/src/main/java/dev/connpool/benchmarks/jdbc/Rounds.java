package dev.connpool.benchmarks.jdbc;

import dev.connpool.benchmarks.pool.Table;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * Has the pools take turns, and keeps the median of each figure. One stall of the machine decides the tail of a single
 * turn, and its speed drifts, so a single turn for each pool would mostly measure luck.
 */
final class Rounds {
    static final int COUNT = Integer.getInteger("rounds", 7);

    interface Turn {
        double[] take(JdbcPool pool) throws Exception;
    }

    private Rounds() {}

    static Table table(String title, List<String> columns, List<JdbcPool> pools, Turn turn) throws Exception {
        Map<JdbcPool, List<double[]>> turns = new EnumMap<>(JdbcPool.class);
        for (int round = 0; round < COUNT; round++) {
            for (JdbcPool pool : pools) {
                turns.computeIfAbsent(pool, unused -> new ArrayList<>()).add(turn.take(pool));
            }
        }
        Table table = new Table(title, columns);
        turns.forEach((pool, figures) -> {
            for (int i = 0; i < columns.size(); i++) {
                int column = i;
                double[] sorted = figures.stream()
                        .mapToDouble(row -> row[column])
                        .sorted()
                        .toArray();
                table.set(pool.label, column, sorted[sorted.length / 2]);
            }
        });
        return table;
    }
}
