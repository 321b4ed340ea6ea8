package dev.connpool.test;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** Packs metadata as a storage does, with the cuts that a careless client suffers there. */
final class Metadata {
    private static final String RECORD_SEPARATOR = "\1";
    private static final String FIELD_SEPARATOR = "\2";
    private static final int NAME_BYTES = 64;
    private static final int VALUE_BYTES = 256;

    private Metadata() {}

    /** Sorts in place and keeps the length, so whatever was cut leaves a tail of old bytes. */
    static byte[] sorted(byte[] sent) {
        byte[] packed = (pack(unpack(sent)) + "\0").getBytes(ISO_8859_1);
        byte[] stored = sent.clone();
        System.arraycopy(packed, 0, stored, 0, Math.min(packed.length, stored.length));
        return stored;
    }

    static byte[] merged(byte[] stored, byte[] sent) {
        SortedMap<String, String> entries = unpack(stored);
        entries.putAll(unpack(sent));
        return pack(entries).getBytes(ISO_8859_1);
    }

    static SortedMap<String, String> unpack(byte[] packed) {
        SortedMap<String, String> entries = new TreeMap<>();
        for (String entry : Exchange.untilNul(packed).split(RECORD_SEPARATOR, -1)) {
            String[] fields = entry.split(FIELD_SEPARATOR, 2);
            if (fields.length == 2) {
                entries.put(cut(fields[0], NAME_BYTES), cut(fields[1], VALUE_BYTES));
            }
        }
        return entries;
    }

    private static String pack(Map<String, String> entries) {
        return entries.entrySet().stream()
                .map(entry -> entry.getKey() + FIELD_SEPARATOR + entry.getValue())
                .collect(joining(RECORD_SEPARATOR));
    }

    private static String cut(String text, int limit) {
        return text.substring(0, Math.min(text.length(), limit));
    }
}
