package dev.connpool.sample;

import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.interactions.Actions;

/** The page in Chromium, and what a person can do with it. */
final class Page implements AutoCloseable {
    final ChromeDriver browser;

    Page(Path downloads) {
        browser = Chromium.start(downloads);
    }

    static String select(String selector) {
        return "document.querySelector('" + selector + "')";
    }

    static String count(String selector) {
        return "document.querySelectorAll('" + selector + "').length";
    }

    Object evaluate(String expression) {
        return browser.executeScript("return " + expression);
    }

    void awaitTrue(String expression) {
        await(expression)
                .atMost(Duration.ofSeconds(30))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(30))
                .pollInSameThread()
                .until(() -> Boolean.TRUE.equals(evaluate("!!(" + expression + ")")));
    }

    void awaitText(String selector, String part) {
        awaitTrue(select(selector) + "?.innerText.includes('" + part + "')");
    }

    String text(String selector) {
        return (String) evaluate(select(selector) + ".textContent");
    }

    WebElement find(String selector) {
        return browser.findElement(By.cssSelector(selector));
    }

    /** Finds the element and clicks it in one step, since the list may be redrawn at any time. */
    void click(String selector) {
        evaluate(select(selector) + ".click()");
    }

    void focus(String selector) {
        evaluate(select(selector) + ".focus()");
    }

    void pressEnterOn(String selector) {
        focus(selector);
        new Actions(browser).sendKeys(Keys.ENTER).perform();
    }

    void delete(String row) {
        pressEnterOn(row + " .delete");
        browser.switchTo().alert().accept();
    }

    boolean hasFocus(String selector) {
        return (Boolean) evaluate("document.activeElement === " + select(selector));
    }

    boolean isInView(String selector) {
        return (Boolean) evaluate("(box => box.height > 0 && box.top >= 0 && box.bottom <= innerHeight)("
                + select(selector) + ".getBoundingClientRect())");
    }

    /** The driver answers the browser's own question, so the page's handler is asked directly. */
    boolean asksBeforeLeaving() {
        return (Boolean) evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))");
    }

    void choose(List<Path> files) {
        find("#picker").sendKeys(files.stream().map(Path::toString).collect(Collectors.joining("\n")));
    }

    /** Drops real files or folders, as the desktop does. */
    void drop(Path... paths) {
        List<String> files = Arrays.stream(paths).map(Path::toString).toList();
        for (String type : List.of("dragEnter", "dragOver", "drop")) {
            Map<String, Object> data = Map.of("items", List.of(), "files", files, "dragOperationsMask", 1);
            browser.executeCdpCommand("Input.dispatchDragEvent", Map.of("type", type, "x", 50, "y", 50, "data", data));
        }
    }

    /** Drops files of zeros, whose names no disk needs to allow. */
    void drop(int size, List<String> names) {
        browser.executeScript("""
                const dataTransfer = new DataTransfer();
                for (const name of arguments[1]) dataTransfer.items.add(new File([new Uint8Array(arguments[0])], name));
                document.getElementById('drop').dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
                """, size, names);
    }

    void useAPhone(int width) {
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", 700, "deviceScaleFactor", 1, "mobile", true));
    }

    void useADesktop() {
        browser.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
        browser.executeCdpCommand("Emulation.setEmulatedMedia", Map.of());
    }

    @Override
    public void close() {
        browser.quit();
    }
}
