package dev.connpool.sample;

import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Iterator;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import javax.imageio.IIOException;
import javax.imageio.ImageIO;
import javax.imageio.ImageReadParam;
import javax.imageio.ImageReader;
import javax.imageio.stream.ImageInputStream;
import net.coobird.thumbnailator.Thumbnails;
import net.coobird.thumbnailator.geometry.Positions;
import net.coobird.thumbnailator.util.exif.ExifFilterUtils;
import net.coobird.thumbnailator.util.exif.ExifUtils;
import net.coobird.thumbnailator.util.exif.Orientation;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;
import org.springframework.web.multipart.MultipartFile;

/** Makes square PNG thumbnails in bounded memory, whatever size an image claims. */
@Component
final class Thumbnailer {
    private static final Logger LOG = LoggerFactory.getLogger(Thumbnailer.class);

    private static final int SIDE = 128;
    private static final int DECODED_SIDE = 768;
    private static final long MAX_BYTES = 32L << 20;
    private static final long MAX_PIXELS = 64_000_000;
    private static final int MAX_SIDE = 20_000;

    /** Other formats, such as TIFF and BMP, can hold an image that is larger than their header says. */
    private static final Set<String> FORMATS = Set.of("jpg", "jpeg", "png", "gif");

    private final Semaphore decoders = new Semaphore(2);

    /** Empty for anything but a readable image within the limits. */
    Optional<byte[]> of(MultipartFile file, String extension) {
        boolean named = FORMATS.contains(extension.toLowerCase(Locale.ROOT));
        boolean typed = String.valueOf(file.getContentType()).startsWith("image/");
        if (!(named || typed) || file.getSize() > MAX_BYTES) {
            return Optional.empty();
        }
        decoders.acquireUninterruptibly();
        try (InputStream bytes = file.getInputStream();
                ImageInputStream image = ImageIO.createImageInputStream(bytes)) {
            return read(image);
        } catch (IOException | RuntimeException e) {
            // Decoders report damaged images with unchecked exceptions too.
            LOG.debug("No thumbnail for an unreadable image", e);
            return Optional.empty();
        } finally {
            decoders.release();
        }
    }

    private static Optional<byte[]> read(ImageInputStream image) throws IOException {
        Iterator<ImageReader> readers = ImageIO.getImageReaders(image);
        if (!readers.hasNext()) {
            return Optional.empty();
        }
        ImageReader reader = readers.next();
        try {
            String format = reader.getFormatName().toLowerCase(Locale.ROOT);
            reader.setInput(image, false, true);
            return FORMATS.contains(format) && isSafe(reader.getWidth(0), reader.getHeight(0))
                    ? Optional.of(shrink(reader, format.equals("jpeg")))
                    : Optional.empty();
        } finally {
            reader.dispose();
        }
    }

    private static boolean isSafe(int width, int height) {
        return Math.max(width, height) <= MAX_SIDE && (long) width * height <= MAX_PIXELS;
    }

    private static byte[] shrink(ImageReader reader, boolean photo) throws IOException {
        // Skipping pixels while decoding keeps the full image out of the heap.
        int step = 1 + Math.max(reader.getWidth(0), reader.getHeight(0)) / DECODED_SIDE;
        ImageReadParam sparse = reader.getDefaultReadParam();
        sparse.setSourceSubsampling(step, step, 0, 0);
        BufferedImage decoded = reader.read(0, sparse);
        int square = Math.min(decoded.getWidth(), decoded.getHeight());

        Thumbnails.Builder<BufferedImage> thumbnail = Thumbnails.of(decoded)
                .sourceRegion(Positions.CENTER, square, square)
                .size(SIDE, SIDE)
                .imageType(BufferedImage.TYPE_INT_ARGB)
                .outputFormat("png");
        if (photo) {
            orientation(reader).map(ExifFilterUtils::getFilterForOrientation).ifPresent(thumbnail::addFilter);
        }
        ByteArrayOutputStream png = new ByteArrayOutputStream();
        thumbnail.toOutputStream(png);
        return png.toByteArray();
    }

    private static Optional<Orientation> orientation(ImageReader reader) throws IOException {
        try {
            return Optional.ofNullable(ExifUtils.getExifOrientation(reader, 0));
        } catch (IIOException metadataTheJdkCannotParse) {
            return Optional.empty();
        }
    }
}
