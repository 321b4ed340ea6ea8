package dev.connpool.sample;

import java.util.List;

/** One page of the list of files. Pages count from 1. */
record FilePage(List<Row> rows, int number, int pages, int total) {
    private static final int ROWS = 20;

    /** A file, with what the page shows beside its name. */
    record Row(StoredFile file, String size, String extension) {}

    /** The wanted page, or the nearest that exists. */
    static FilePage of(List<StoredFile> files, int wanted) {
        int pages = Math.max(1, (files.size() + ROWS - 1) / ROWS);
        int number = Math.max(1, Math.min(wanted, pages));
        List<Row> rows = files.subList((number - 1) * ROWS, Math.min(number * ROWS, files.size())).stream()
                .map(file -> new Row(file, Sizes.format(file.size()), FileNames.extension(file.name())))
                .toList();
        return new FilePage(rows, number, pages, files.size());
    }
}
