package dev.connpool.sample;

import java.awt.Color;
import java.awt.Graphics2D;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.zip.CRC32;
import javax.imageio.ImageIO;

/** Images to upload. */
final class Images {
    private Images() {}

    /** Red above, blue below. */
    static byte[] of(String format, int width, int height) throws IOException {
        BufferedImage image = new BufferedImage(width, height, BufferedImage.TYPE_3BYTE_BGR);
        Graphics2D canvas = image.createGraphics();
        canvas.setColor(Color.BLUE);
        canvas.fillRect(0, 0, width, height);
        canvas.setColor(Color.RED);
        canvas.fillRect(0, 0, width, height / 2);
        return encode(image, format);
    }

    /** A valid black PNG, whose file is tiny beside its pixels. */
    static byte[] blank(int width, int height) throws IOException {
        return encode(new BufferedImage(width, height, BufferedImage.TYPE_BYTE_BINARY), "png");
    }

    /** A PNG whose header claims two billion pixels each way. */
    static byte[] boastful() throws IOException {
        ByteBuffer png =
                ByteBuffer.wrap(blank(1, 1)).putInt(16, Integer.MAX_VALUE).putInt(20, Integer.MAX_VALUE);
        CRC32 crc = new CRC32();
        crc.update(png.array(), 12, 17);
        return png.putInt(29, (int) crc.getValue()).array();
    }

    /** A JPEG whose Exif data lies before its JFIF header, and says to turn it right: blue left, red right. */
    static byte[] sidewaysPhoto() throws IOException {
        byte[] jpeg = of("jpeg", 200, 200);
        byte[] exif = HexFormat.of()
                .parseHex("ffe10022457869660000" + "4d4d002a000000080001011200030000000100060000" + "00000000");
        int beforeJfif = 2;
        return ByteBuffer.allocate(jpeg.length + exif.length)
                .put(jpeg, 0, beforeJfif)
                .put(exif)
                .put(jpeg, beforeJfif, jpeg.length - beforeJfif)
                .array();
    }

    private static byte[] encode(BufferedImage image, String format) throws IOException {
        var bytes = new ByteArrayOutputStream();
        ImageIO.write(image, format, bytes);
        return bytes.toByteArray();
    }
}
