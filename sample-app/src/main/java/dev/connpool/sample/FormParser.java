package dev.connpool.sample;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.http.HttpServletRequest;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.MultiPart;
import org.eclipse.jetty.http.MultiPartConfig;
import org.eclipse.jetty.http.MultiPartFormData;
import org.eclipse.jetty.io.ByteBufferPool;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.io.content.InputStreamContentSource;
import org.eclipse.jetty.util.Attributes;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.servlet.autoconfigure.MultipartProperties;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.stereotype.Component;
import org.springframework.util.FileCopyUtils;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.util.StringUtils;
import org.springframework.web.multipart.MaxUploadSizeExceededException;
import org.springframework.web.multipart.MultipartException;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.multipart.MultipartHttpServletRequest;
import org.springframework.web.multipart.MultipartResolver;
import org.springframework.web.multipart.support.DefaultMultipartHttpServletRequest;

/**
 * Reads multipart forms with Jetty's parser, for speed alone: Tomcat's looks at every byte for the boundary, which
 * takes longer than storing the file. An application of your own works without this.
 */
@Component("multipartResolver")
final class FormParser implements MultipartResolver {
    private static final int BLOCK_BYTES = 64 * 1024;
    private static final int MAX_PARTS = 4;

    /** Enough for a name of 255 characters in any script. */
    private static final int MAX_HEADER_BYTES = 4096;

    private final UploadLimit limit;
    private final MultiPartConfig config;

    FormParser(MultipartProperties settings, UploadLimit limit, SampleProperties sample) throws IOException {
        this.limit = limit;
        this.config = new MultiPartConfig.Builder()
                .location(emptySpool(settings.getLocation(), sample.data()))
                .maxSize(settings.getMaxRequestSize().toBytes())
                .maxPartSize(settings.getMaxFileSize().toBytes())
                .maxMemoryPartSize(settings.getFileSizeThreshold().toBytes())
                .useFilesForPartsWithoutFileName(true)
                .maxParts(MAX_PARTS)
                .maxHeadersSize(MAX_HEADER_BYTES)
                .build();
    }

    /**
     * The folder where large uploads wait, so that a slow sender holds no pooled connection. It belongs to this instance alone, so whatever is in it at start was left by a
     * process that was killed.
     */
    private static Path emptySpool(@Nullable String location, File data) throws IOException {
        Path spool = Files.createDirectories(
                StringUtils.hasText(location)
                        ? Path.of(
                                location,
                                "incoming-"
                                        + UUID.nameUUIDFromBytes(
                                                data.getCanonicalPath().getBytes(UTF_8)))
                        : data.toPath().resolve("incoming"));
        try (DirectoryStream<Path> leftovers = Files.newDirectoryStream(spool, "MultiPart*")) {
            for (Path leftover : leftovers) {
                Files.delete(leftover);
            }
        }
        return spool;
    }

    @Override
    public boolean isMultipart(HttpServletRequest request) {
        return StringUtils.startsWithIgnoreCase(request.getContentType(), "multipart/form-data");
    }

    @Override
    public MultipartHttpServletRequest resolveMultipart(HttpServletRequest request) {
        MultiValueMap<String, MultipartFile> files = new LinkedMultiValueMap<>();
        for (MultiPart.Part part : parse(request)) {
            if (part.getName() != null && part.getFileName() != null) {
                files.add(part.getName(), new PartAsFile(part));
            } else {
                part.close();
            }
        }
        return new DefaultMultipartHttpServletRequest(request, files, Map.of(), Map.of());
    }

    @Override
    public void cleanupMultipart(MultipartHttpServletRequest request) {
        request.getMultiFileMap().forEach((field, files) -> files.forEach(file -> ((PartAsFile) file).part.close()));
    }

    private MultiPartFormData.Parts parse(HttpServletRequest request) {
        Body body = null;
        try {
            body = new Body(request.getInputStream());
            return MultiPartFormData.getParts(body, new Attributes.Mapped(), request.getContentType(), config);
        } catch (IOException | RuntimeException e) {
            // The parser has no exception of its own for a limit.
            throw body != null && body.bytesRead > limit.bytes()
                    ? new MaxUploadSizeExceededException(limit.bytes(), e)
                    : new MultipartException(
                            "The form could not be read: "
                                    + NestedExceptionUtils.getMostSpecificCause(e)
                                            .getMessage(),
                            e);
        }
    }

    private static final class Body extends InputStreamContentSource {
        private long bytesRead;

        Body(InputStream request) {
            super(request, new ByteBufferPool.Sized(null, false, BLOCK_BYTES));
        }

        /** Whole blocks, since a small part stays in memory as the blocks that it came in. */
        @Override
        protected int fillBufferFromInputStream(InputStream request, byte[] block, int offset) throws IOException {
            int count = request.readNBytes(block, offset, BLOCK_BYTES);
            bytesRead += count;
            return count == 0 ? -1 : count;
        }
    }

    private record PartAsFile(MultiPart.Part part) implements MultipartFile {
        @Override
        public String getName() {
            return part.getName();
        }

        @Override
        public String getOriginalFilename() {
            return part.getFileName();
        }

        @Override
        public @Nullable String getContentType() {
            return part.getHeaders().get(HttpHeader.CONTENT_TYPE);
        }

        @Override
        public boolean isEmpty() {
            return getSize() == 0;
        }

        @Override
        public long getSize() {
            return part.getLength();
        }

        @Override
        public byte[] getBytes() throws IOException {
            return FileCopyUtils.copyToByteArray(getInputStream());
        }

        @Override
        public InputStream getInputStream() throws IOException {
            return part instanceof MultiPart.PathPart spooled
                    ? Files.newInputStream(spooled.getPath())
                    : Content.Source.asInputStream(part.createContentSource());
        }

        @Override
        public void transferTo(File target) throws IOException {
            transferTo(target.toPath());
        }
    }
}
