package dev.connpool.project;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathConstants;
import javax.xml.xpath.XPathFactory;
import org.w3c.dom.NodeList;

/** The pom.xml in a folder of the project. */
record Pom(Path folder) {
    static final Path ROOT = Path.of("../..");

    static Pom of(String module) {
        return new Pom(folders().stream()
                .map(ROOT::resolve)
                .filter(folder -> folder.endsWith(module))
                .findFirst()
                .orElseThrow());
    }

    /** The folder of every module of the build, from the root. */
    static List<String> folders() {
        return new Pom(ROOT).values("modules/module");
    }

    /** Every module of the build. A module's folder has the name of its artifact. */
    static List<String> modules() {
        return folders().stream()
                .map(folder -> Path.of(folder).getFileName().toString())
                .toList();
    }

    /** The modules whose jars users depend on. */
    static List<String> publishedJars() {
        return modules().stream()
                .filter(module -> of(module)
                        .values("packaging[.='pom'] | properties/maven.install.skip[.='true']")
                        .isEmpty())
                .toList();
    }

    /** The text of each element at an XPath that starts below {@code project}, without namespaces. */
    List<String> values(String path) {
        try {
            var factory = DocumentBuilderFactory.newInstance();
            var project = factory.newDocumentBuilder()
                    .parse(folder.resolve("pom.xml").toFile())
                    .getDocumentElement();
            var nodes =
                    (NodeList) XPathFactory.newInstance().newXPath().evaluate(path, project, XPathConstants.NODESET);
            return IntStream.range(0, nodes.getLength())
                    .mapToObj(i -> nodes.item(i).getTextContent())
                    .toList();
        } catch (Exception e) {
            throw new IllegalStateException("Cannot read " + path + " of the pom in " + folder, e);
        }
    }
}
