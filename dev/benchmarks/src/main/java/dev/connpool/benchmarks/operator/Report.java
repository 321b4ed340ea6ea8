package dev.connpool.benchmarks.operator;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.connpool.benchmarks.operator.Traffic.Call;
import dev.connpool.benchmarks.operator.Traffic.Outcome;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/** Prints the day's tables, with a column for each client. */
record Report(List<Traffic> clients) {
    private static final Predicate<Call> COUNTS = call -> call.operation() != Operation.EXISTS_DELETED_SOURCE_DOWN;

    void printCalls() {
        header("Failed + wrong, of all calls");
        for (Operation operation : Operation.values()) {
            tally(operation.label, call -> call.operation() == operation);
        }
        tally("all but that last kind", COUNTS);
        row(
                "longest call",
                client -> client.calls.stream()
                                .mapToLong(call -> call.took().toMillis())
                                .max()
                                .orElse(0) + " ms");

        header("The same, by event");
        clients.get(0).calls.stream()
                .map(Call::event)
                .distinct()
                .forEach(event -> tally(event, COUNTS.and(call -> call.event().equals(event))));
    }

    void printDisks(Disks disks) {
        Set<String> differing = disks.differing();
        header("Files on disk at the end");
        row(
                "copies differ",
                client -> differing.stream().filter(client.album::owns).count());
        row(
                "copies agree, but not with what the client was told",
                client -> disks.untrue(client.album).size());
        row(
                "checked",
                client -> client.album.stored().size() + " stored, "
                        + client.album.deleted().size() + " deleted");
        System.out.printf(
                "%nCopies differ of %d more files, whose id no client received.%n",
                differing.stream()
                        .filter(id -> clients.stream().noneMatch(client -> client.album.owns(id)))
                        .count());
        differing.forEach(id -> System.out.println("- " + id));
    }

    /** One example of each kind of failure and wrong answer, with its count. */
    void printCauses() {
        for (Traffic client : clients) {
            System.out.printf("%n%s:%n", client.name);
            client.calls.stream()
                    .filter(call -> call.outcome() != Outcome.RIGHT)
                    .collect(groupingBy(Report::kind, LinkedHashMap::new, toList()))
                    .values()
                    .forEach(same -> {
                        Call call = same.get(0);
                        System.out.printf(
                                "- %d %s, %s, %s: %s%n",
                                same.size(), call.outcome(), call.event(), call.operation().label, call.detail());
                    });
        }
    }

    private static List<Object> kind(Call call) {
        String withoutIdsAndNumbers = call.detail().replaceAll("group1/\\S+|\\d+", "");
        return List.of(call.outcome(), call.event(), call.operation(), withoutIdsAndNumbers);
    }

    private void header(String title) {
        System.out.println();
        row(title, client -> client.name);
        System.out.println("|---" + "|---:".repeat(clients.size()) + "|");
    }

    private void tally(String label, Predicate<Call> which) {
        row(label, client -> {
            List<Outcome> outcomes =
                    client.calls.stream().filter(which).map(Call::outcome).toList();
            return "%d + %d of %d"
                    .formatted(
                            Collections.frequency(outcomes, Outcome.FAILED),
                            Collections.frequency(outcomes, Outcome.WRONG),
                            outcomes.size());
        });
    }

    private void row(String label, Function<Traffic, Object> cell) {
        System.out.println(
                clients.stream().map(cell).map(String::valueOf).collect(joining(" | ", "| " + label + " | ", " |")));
    }
}
