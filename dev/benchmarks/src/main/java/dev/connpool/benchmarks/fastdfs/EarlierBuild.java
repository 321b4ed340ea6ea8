package dev.connpool.benchmarks.fastdfs;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.spi.ToolProvider;

/** Runs {@link ConnPoolPeer} on the classes of another checkout, so that two versions can be compared in one run. */
final class EarlierBuild extends URLClassLoader {
    /** The folder of a checkout that has been built. */
    private static final String CHECKOUT = System.getProperty("earlier", "");

    private static final List<String> PARTS = List.of("core", "client", "fastdfs");

    private EarlierBuild(List<URL> classPath) {
        super(classPath.toArray(URL[]::new), EarlierBuild.class.getClassLoader());
    }

    /** Its client, or none if no checkout is named. */
    static List<Peer> peers(String trackers, Map<String, String> addressMap)
            throws IOException, ReflectiveOperationException {
        if (CHECKOUT.isEmpty()) {
            return List.of();
        }
        Path recompiled = Files.createDirectories(Path.of("dev", "benchmarks", "target", "earlier"));
        List<URL> classPath = new ArrayList<>(List.of(recompiled.toUri().toURL()));
        StringBuilder compilerPath = new StringBuilder();
        for (String part : PARTS) {
            Path classes = Path.of(CHECKOUT, "pool-" + part, "target", "classes");
            classPath.add(classes.toUri().toURL());
            compilerPath.append(classes).append(File.pathSeparator);
        }
        compilerPath.append(System.getProperty("java.class.path"));
        // The two versions share their source API, but not their class files.
        String source =
                "dev/benchmarks/src/main/java/" + ConnPoolPeer.class.getName().replace('.', '/') + ".java";
        String[] arguments = {"-proc:none", "-d", recompiled.toString(), "-cp", compilerPath.toString(), source};
        if (ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.err, arguments) != 0) {
            throw new IOException(source + " does not compile against " + CHECKOUT);
        }
        return List.of(new EarlierBuild(classPath)
                .loadClass(ConnPoolPeer.class.getName())
                .asSubclass(Peer.class)
                .getConstructor(String.class, String.class, Map.class)
                .newInstance("earlier build", trackers, addressMap));
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        boolean isOwn = name.equals(ConnPoolPeer.class.getName())
                || PARTS.stream().anyMatch(part -> name.startsWith("dev.connpool." + part + "."));
        if (!isOwn) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        return loaded != null ? loaded : findClass(name);
    }
}
