package dev.connpool.benchmarks.spring;

import java.util.List;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.OptionsBuilder;

/** {@code dev/benchmarks/run spring [borrow] [actuator] [startup]}; with no argument, all three. */
public final class Main {

    private Main() {}

    /** Runs the named parts. */
    public static void main(String[] args) throws Exception {
        for (String part : args.length == 0 ? List.of("borrow", "actuator", "startup") : List.of(args)) {
            switch (part) {
                case "borrow" ->
                    new Runner(new OptionsBuilder()
                                    .include(MeteredBorrow.class.getName())
                                    .shouldFailOnError(true)
                                    .build())
                            .run();
                case "actuator" -> ActuatorCosts.run();
                case "startup" -> StartUp.run();
                default ->
                    throw new IllegalArgumentException("Unknown part '" + part + "': use borrow, actuator or startup");
            }
        }
    }
}
