package dev.connpool.fastdfs.internal.transfer;

/**
 * Joins the CRC-32s of adjacent ranges. A CRC is the remainder of a polynomial division, so appending n bytes multiplies
 * the first range's CRC by x^(8n). Polynomials are bit-reversed here, as in the CRC itself: the top bit is x^0.
 */
final class Crc32s {
    private static final int POLYNOMIAL = 0xEDB88320;
    private static final int X_TO_THE_8 = 1 << (31 - 8);

    private Crc32s() {}

    /** The CRC of two ranges in a row. That of an empty range is 0. */
    static int concat(int first, int second, long secondLength) {
        int shifted = first;
        int power = X_TO_THE_8;
        for (long bytes = secondLength; bytes != 0; bytes >>>= 1) {
            if ((bytes & 1) != 0) {
                shifted = multiply(shifted, power);
            }
            power = multiply(power, power);
        }
        return shifted ^ second;
    }

    private static int multiply(int a, int b) {
        int product = 0;
        int multiple = b;
        for (int terms = a; terms != 0; terms <<= 1) {
            if (terms < 0) {
                product ^= multiple;
            }
            multiple = (multiple >>> 1) ^ (-(multiple & 1) & POLYNOMIAL);
        }
        return product;
    }
}
