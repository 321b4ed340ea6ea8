package dev.connpool.sample;

import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.util.List;
import java.util.Locale;

/** Writes sizes as people read them, in steps of 1,024 as Spring Boot's settings count them. */
final class Sizes {
    private static final List<String> UNITS = List.of("B", "KB", "MB", "GB", "TB");

    private Sizes() {}

    static String format(long bytes) {
        double amount = (double) bytes;
        int unit = 0;
        for (; amount >= 1024 && unit < UNITS.size() - 1; unit++) {
            amount /= 1024;
        }
        return new DecimalFormat("0.#", DecimalFormatSymbols.getInstance(Locale.ROOT)).format(amount) + " "
                + UNITS.get(unit);
    }
}
