package dev.connpool.sample;

import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.springframework.util.StringUtils;

/** One page of the files that match a search. Pages count from 1. */
record FilePage(List<Row> rows, String search, int number, int pages, int total) {
    private static final int ROWS = 20;

    /** A file, with what the page shows beside its name. */
    record Row(StoredFile file, String size, String extension) {}

    /** The wanted page, or the nearest that exists, of the files with this id or with all these words in their name. */
    static FilePage of(List<StoredFile> all, String search, int wanted) {
        String text = search.strip();
        List<String> words = List.of(folded(text).split("\\s+"));
        List<StoredFile> files = text.isEmpty()
                ? all
                : all.stream()
                        .filter(file -> words.stream().allMatch(folded(file.name())::contains)
                                || file.id().equals(text))
                        .toList();
        int pages = Math.max(1, (files.size() + ROWS - 1) / ROWS);
        int number = Math.max(1, Math.min(wanted, pages));
        List<Row> rows = files.subList((number - 1) * ROWS, Math.min(number * ROWS, files.size())).stream()
                .map(file -> new Row(file, Sizes.format(file.size()), extension(file.id())))
                .toList();
        return new FilePage(rows, search, number, pages, files.size());
    }

    private static String extension(String id) {
        return Objects.requireNonNullElse(StringUtils.getFilenameExtension(id), "file");
    }

    /** macOS writes an accent in a file's name as a character of its own, and keyboards do not. */
    private static String folded(String text) {
        return Normalizer.normalize(text, Normalizer.Form.NFKC).toLowerCase(Locale.ROOT);
    }
}
