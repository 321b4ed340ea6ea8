package dev.connpool.sample;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.test.EmbeddedFastDfs;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Optional;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.server.ResponseStatusException;

/** The page, the two parts of it that its script refreshes, and its buttons. None of the pages needs FastDFS up. */
@Controller
final class PageController {
    private final FastDfsClient fastDfs;
    private final Catalog catalog;
    private final LoadRun load;
    private final Incidents incidents;
    private final UploadLimit limit;
    private final boolean embedded;

    PageController(
            FastDfsClient fastDfs,
            Catalog catalog,
            LoadRun load,
            Incidents incidents,
            UploadLimit limit,
            Optional<EmbeddedFastDfs> embedded) {
        this.fastDfs = fastDfs;
        this.catalog = catalog;
        this.load = load;
        this.incidents = incidents;
        this.limit = limit;
        this.embedded = embedded.isPresent();
    }

    /** A browser would otherwise show its old copy on Back. */
    @ModelAttribute
    void forbidCaching(HttpServletResponse response) {
        response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
    }

    @GetMapping("/")
    String page(
            @RequestParam(defaultValue = "") String search,
            @RequestParam(defaultValue = "1") String page,
            Model model) {
        files(search, page, model);
        pool(model);
        model.addAttribute("embedded", embedded)
                .addAttribute("maxBytes", limit.bytes())
                .addAttribute("maxSize", limit.isSet() ? limit.text() : null);
        return "index";
    }

    @GetMapping("/parts/files")
    String files(
            @RequestParam(defaultValue = "") String search,
            @RequestParam(defaultValue = "1") String page,
            Model model) {
        // A mistyped address still shows the list.
        int number = page.matches("\\d{1,9}") ? Integer.parseInt(page) : 1;
        model.addAttribute("files", FilePage.of(catalog.newestFirst(), search, number));
        return "files";
    }

    @GetMapping("/parts/pool")
    String pool(Model model) {
        model.addAttribute("up", fastDfs.isAvailable())
                .addAttribute("load", load.progress())
                .addAttribute("staging", incidents.isRunning())
                .addAttribute("incident", incidents.message());
        return "pool";
    }

    @PostMapping("/load")
    @ResponseStatus(HttpStatus.ACCEPTED)
    void startLoad() {
        refuseUnless(load.start(), "A load run is already going on.");
    }

    @PostMapping("/leak")
    @ResponseStatus(HttpStatus.ACCEPTED)
    void stageLeak() {
        refuseUnless(incidents.stageLeak(), "An incident is already going on.");
    }

    @PostMapping("/deadlock")
    @ResponseStatus(HttpStatus.ACCEPTED)
    void stageDeadlock() {
        refuseUnless(incidents.stageDeadlock(), "An incident is already going on.");
    }

    private static void refuseUnless(boolean started, String reason) {
        if (!started) {
            throw new ResponseStatusException(HttpStatus.CONFLICT, reason);
        }
    }
}
