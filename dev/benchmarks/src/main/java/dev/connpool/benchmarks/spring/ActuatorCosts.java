package dev.connpool.benchmarks.spring;

import dev.connpool.autoconfigure.Pools;
import dev.connpool.core.CallObserver;
import dev.connpool.core.Lease;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.ConfigurableApplicationContext;

/** Times a warm application as its number of pools grows tenfold. */
final class ActuatorCosts {

    private static final String[] ONLY_POOL_METERS = {
        "management.metrics.enable.all=false", "management.metrics.enable.pool=true"
    };
    private static final int CALLS_A_BATCH = 1000;

    private ActuatorCosts() {}

    static void run() {
        Application.start(300, ONLY_POOL_METERS).close();
        System.out.println("pools  start ms  scrape ms  floor ms  health ms  shutdown ms");
        for (int pools : new int[] {100, 1000}) {
            long starting = System.nanoTime();
            ConfigurableApplicationContext context = Application.start(pools, ONLY_POOL_METERS);
            double start = Application.millisSince(starting);

            // As in an application at work, where a snapshot also describes the leases.
            List<Lease<?>> leases = new ArrayList<>();
            context.getBean(Pools.class)
                    .all()
                    .values()
                    .forEach(owner -> leases.add(owner.pools().get(0).acquire()));
            PrometheusMeterRegistry registry = context.getBean(PrometheusMeterRegistry.class);
            PrometheusMeterRegistry floor = constantCopyOf(registry);
            if (registry.scrape().lines().count() != floor.scrape().lines().count()) {
                throw new IllegalStateException("The floor does not export the same series");
            }
            HealthIndicator health = context.getBean("poolHealthIndicator", HealthIndicator.class);
            double[] millis = medianMillis(registry::scrape, floor::scrape, health::health);

            leases.forEach(Lease::close);
            long closing = System.nanoTime();
            context.close();
            System.out.printf(
                    "%5d %9.0f %10.2f %9.2f %10.3f %12.1f%n",
                    pools, start, millis[0], millis[1], millis[2], Application.millisSince(closing));
        }
        observedCall();
    }

    private static void observedCall() {
        try (ConfigurableApplicationContext context = Application.start(1, ONLY_POOL_METERS)) {
            CallObserver observer = context.getBean(CallObserver.class);
            double[] millis = medianMillis(() -> {
                for (int i = 0; i < CALLS_A_BATCH; i++) {
                    try (CallObserver.Call call = observer.start("ssdb", "get")) {
                        call.server("server:8888");
                    }
                }
            });
            System.out.printf("observing one client call: %.2f us%n", millis[0] * 1000 / CALLS_A_BATCH);
        }
    }

    /** The same series with no pool behind them, which leaves the cost of the registry itself. */
    private static PrometheusMeterRegistry constantCopyOf(MeterRegistry registry) {
        PrometheusMeterRegistry copy = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        for (Meter meter : registry.getMeters()) {
            Meter.Id id = meter.getId();
            switch (id.getType()) {
                case GAUGE ->
                    Gauge.builder(id.getName(), () -> 1)
                            .description(id.getDescription())
                            .tags(id.getTags())
                            .register(copy);
                case COUNTER ->
                    FunctionCounter.builder(id.getName(), copy, unused -> 1)
                            .description(id.getDescription())
                            .tags(id.getTags())
                            .register(copy);
                default ->
                    Timer.builder(id.getName())
                            .description(id.getDescription())
                            .tags(id.getTags())
                            .register(copy);
            }
        }
        return copy;
    }

    /** Runs the tasks in turn for five seconds, and takes each one's median over the later half. */
    private static double[] medianMillis(Runnable... tasks) {
        List<double[]> rounds = new ArrayList<>();
        long began = System.nanoTime();
        while (Application.millisSince(began) < 5000) {
            double[] round = new double[tasks.length];
            for (int i = 0; i < tasks.length; i++) {
                long start = System.nanoTime();
                tasks[i].run();
                round[i] = Application.millisSince(start);
            }
            rounds.add(round);
        }
        return IntStream.range(0, tasks.length)
                .mapToDouble(task -> Application.median(rounds.stream()
                        .skip(rounds.size() / 2)
                        .mapToDouble(round -> round[task])
                        .toArray()))
                .toArray();
    }
}
