package dev.connpool.benchmarks.spring;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.test.EmbeddedFastDfs;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.FileSystemUtils;

/** The starter's share of a cold start and of shutdown, each run in a new JVM. */
final class StartUp {

    private static final int ROUNDS = 7;
    private static final Pattern NOT_IN_THE_STARTER = Pattern.compile("pool-(jdbc|redis|ssdb)|validat(or|ion)");

    private StartUp() {}

    static void run() throws IOException, InterruptedException {
        Path folder = Files.createTempDirectory("connpool-startup");
        try (EmbeddedFastDfs server = EmbeddedFastDfs.start(folder)) {
            String excluded = "spring.autoconfigure.exclude=" + ourAutoConfigurations();
            List<Variant> variants = List.of(
                    new Variant("without the starter", 0, excluded, ""),
                    new Variant("FastDFS by hand", 0, excluded, server.trackerAddresses()),
                    new Variant("one pool", 1, "pool.required=true", ""),
                    new Variant("FastDFS client", 0, "pool.fastdfs.trackers=" + server.trackerAddresses(), ""));
            double[][] starts = new double[variants.size()][ROUNDS];
            double[][] stops = new double[variants.size()][ROUNDS];
            for (int round = 0; round < ROUNDS; round++) {
                for (int i = 0; i < variants.size(); i++) {
                    List<String> lines = fork(variants.get(i));
                    starts[i][round] = Double.parseDouble(lines.get(0));
                    stops[i][round] = Double.parseDouble(lines.get(1));
                }
            }
            for (int i = 0; i < variants.size(); i++) {
                System.out.printf(
                        "%-20s start %5.0f ms  shutdown %5.1f ms%n",
                        variants.get(i).label(), Application.median(starts[i]), Application.median(stops[i]));
            }
        } finally {
            FileSystemUtils.deleteRecursively(folder);
        }
    }

    /** One measurement: prints the milliseconds to start, and then to stop. */
    public static void main(String[] args) {
        long starting = System.nanoTime();
        ConfigurableApplicationContext context = Application.start(Integer.parseInt(args[0]), args[1]);
        FastDfsClient byHand = args[2].isEmpty()
                ? null
                : FastDfsClient.builder().trackers(args[2]).build();
        System.out.println(Application.millisSince(starting));
        long closing = System.nanoTime();
        if (byHand != null) {
            byHand.close();
        }
        context.close();
        System.out.println(Application.millisSince(closing));
    }

    private static List<String> fork(Variant variant) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        classPathOfTheStarter(),
                        StartUp.class.getName(),
                        Integer.toString(variant.pools()),
                        variant.property(),
                        variant.trackersByHand())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        List<String> lines = process.inputReader().lines().toList();
        if (process.waitFor() != 0) {
            throw new IllegalStateException(variant.label() + " failed: " + String.join("\n", lines));
        }
        return lines;
    }

    /** Without the clients that the starter does not bring, and the libraries that Boot would configure for nothing. */
    private static String classPathOfTheStarter() {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> !NOT_IN_THE_STARTER.matcher(entry).find())
                .collect(Collectors.joining(File.pathSeparator));
    }

    private static String ourAutoConfigurations() {
        return ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> name.startsWith("dev.connpool."))
                .collect(Collectors.joining(","));
    }

    /** With trackers, the application builds a FastDFS client itself. */
    private record Variant(String label, int pools, String property, String trackersByHand) {}
}
