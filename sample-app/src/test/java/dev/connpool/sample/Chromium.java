package dev.connpool.sample;

import static org.junit.jupiter.api.Assumptions.abort;

import java.io.File;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** The Chromium on PATH, headless and unable to reach anything but this machine. */
final class Chromium {
    private Chromium() {}

    static ChromeDriver start(Path downloads) {
        ChromeOptions options = new ChromeOptions()
                .setBinary(find("chromium", "chromium-browser", "google-chrome"))
                .setExperimentalOption("prefs", Map.of("download.default_directory", downloads.toString()))
                .addArguments(
                        "--headless",
                        "--window-size=1280,800",
                        "--disable-gpu",
                        "--disable-quic",
                        "--disable-dev-shm-usage",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        if (System.getProperty("user.name").equals("root")) {
            // Chromium does not start as root otherwise.
            options.addArguments("--no-sandbox");
        }
        ChromeDriverService driver = new ChromeDriverService.Builder()
                .usingDriverExecutable(find("chromedriver"))
                .build();
        return new ChromeDriver(driver, options);
    }

    private static File find(String... names) {
        return Stream.of(names)
                .flatMap(name -> Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                        .map(folder -> new File(folder, name)))
                .filter(File::canExecute)
                .findFirst()
                .orElseGet(() -> {
                    String reason = names[0] + " is not on PATH";
                    if (Boolean.parseBoolean(System.getenv("CI"))) {
                        throw new AssertionError(reason);
                    }
                    return abort(reason);
                });
    }
}
