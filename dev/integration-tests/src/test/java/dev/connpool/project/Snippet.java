package dev.connpool.project;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.net.URI;
import java.util.Collections;
import java.util.List;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/**
 * Code that the manual prints. It compiles as printed if it is cut in one piece from a file that compiles, and if the
 * cut splits no statement or declaration.
 */
record Snippet(String text) {
    /** Whether the source has these lines with no others between them. Indentation and blank lines do not count. */
    boolean isUnbrokenPartOf(String source) {
        return Collections.indexOfSubList(lines(source), lines(text)) >= 0;
    }

    /** Whether it parses as a source file, as members of a class or as statements. */
    boolean isWholeJava() throws IOException {
        return parses(text)
                || parses("class Members {\n" + text + "\n}")
                || parses("class Statements { void run() { do {\n" + text + "\n} while (true); } }");
    }

    private static List<String> lines(String code) {
        return code.lines().map(String::strip).filter(line -> !line.isEmpty()).toList();
    }

    private static boolean parses(String code) throws IOException {
        var file = new SimpleJavaFileObject(URI.create("string:///Snippet.java"), JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoreEncodingErrors) {
                return code;
            }
        };
        var problems = new DiagnosticCollector<JavaFileObject>();
        var task = ToolProvider.getSystemJavaCompiler().getTask(null, null, problems, null, null, List.of(file));
        ((JavacTask) task).parse();
        return problems.getDiagnostics().isEmpty();
    }
}
