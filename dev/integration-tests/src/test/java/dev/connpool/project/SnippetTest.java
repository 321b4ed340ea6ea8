package dev.connpool.project;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Shows that the manual's check refuses what would not compile. */
class SnippetTest {
    @Test
    void mayLeaveOutBlankLinesButNoCode() {
        String source = "    int a = 1;\r\n\r\n    int b = a;\r\n    int c = b;\r\n";
        assertThat(new Snippet("int a = 1;\nint b = a;").isUnbrokenPartOf(source))
                .isTrue();
        assertThat(new Snippet("int a = 1;\nint c = b;").isUnbrokenPartOf(source))
                .isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"import a.B; class C {}", "private int a; void run() {}", "int a = 1; run(a); // why"})
    void acceptsWholeDeclarationsOrStatements(String code) throws IOException {
        assertThat(new Snippet(code).isWholeJava()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"try (var a = open()) {", ".build();", "private int a; run(a);", "run(); } void next() { run();"
            })
    void refusesFragmentsAndMixtures(String code) throws IOException {
        assertThat(new Snippet(code).isWholeJava()).isFalse();
    }
}
