package dev.connpool.project;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps the manual true: its Java comes from files that compile, and its links lead somewhere. */
class ManualTest {
    private static final Path ROOT = Path.of("..");
    private static final Pattern JAVA_FENCE =
            Pattern.compile("(?:<!-- snippet: (\\S+) -->\\s*)?```(?:java|kotlin)\\R(.*?)```", Pattern.DOTALL);
    private static final Pattern LOCAL_LINK = Pattern.compile("]\\((?!https?:|#)([^)#]+)[^)]*\\)");

    static List<Path> pages() throws IOException {
        try (Stream<Path> top = Files.list(ROOT);
                Stream<Path> docs = Files.walk(ROOT.resolve("docs"))) {
            return Stream.concat(top, docs)
                    .filter(path -> path.toString().endsWith(".md"))
                    .sorted()
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everySnippetStandsInItsSourceFile(Path page) throws IOException {
        Matcher fence = JAVA_FENCE.matcher(Files.readString(page));
        while (fence.find()) {
            assertThat(fence.group(1))
                    .as("the source of this snippet in %s:%n%s", page, fence.group(2))
                    .isNotNull();
            Iterator<String> source =
                    Files.readAllLines(ROOT.resolve(fence.group(1))).iterator();
            for (String line :
                    fence.group(2).lines().filter(it -> !it.isBlank()).toList()) {
                assertThat(skipTo(line, source))
                        .as("%s shows this line of %s, in order: %s", page, fence.group(1), line)
                        .isTrue();
            }
        }
    }

    private static boolean skipTo(String line, Iterator<String> source) {
        while (source.hasNext()) {
            if (source.next().strip().equals(line.strip())) {
                return true;
            }
        }
        return false;
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyLocalLinkLeadsToAFile(Path page) throws IOException {
        assertThat(LOCAL_LINK.matcher(Files.readString(page)).results())
                .allSatisfy(
                        link -> assertThat(page.resolveSibling(link.group(1))).exists());
    }
}
