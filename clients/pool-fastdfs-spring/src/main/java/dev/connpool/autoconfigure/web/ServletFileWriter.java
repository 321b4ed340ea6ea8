package dev.connpool.autoconfigure.web;

import dev.connpool.fastdfs.spring.FastDfsResource;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.io.support.ResourceRegion;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRange;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.converter.ResourceHttpMessageConverter;
import org.springframework.http.converter.ResourceRegionHttpMessageConverter;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.http.server.ServletServerHttpRequest;
import org.springframework.http.server.ServletServerHttpResponse;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyAdvice;

/**
 * Writes a {@link FastDfsResource} that an MVC controller returns. It is an advice because a message converter is not
 * shown the request.
 */
@ControllerAdvice
final class ServletFileWriter implements ResponseBodyAdvice<Object> {

    /** A download failed after its headers were sent. It must reach the container, which then drops the connection. */
    static final class IncompleteDownload extends RuntimeException {
        private IncompleteDownload(Exception cause) {
            super("A download broke off", cause);
        }
    }

    @Override
    public boolean supports(MethodParameter returnType, Class<? extends HttpMessageConverter<?>> converter) {
        return ResourceHttpMessageConverter.class.isAssignableFrom(converter)
                || ResourceRegionHttpMessageConverter.class.isAssignableFrom(converter);
    }

    @Override
    public @Nullable Object beforeBodyWrite(
            @Nullable Object body,
            MethodParameter returnType,
            MediaType negotiatedType,
            Class<? extends HttpMessageConverter<?>> converter,
            ServerHttpRequest request,
            ServerHttpResponse response) {
        FastDfsResource file = returnedFile(body, request);
        if (file == null
                || !(request instanceof ServletServerHttpRequest servletRequest)
                || !(response instanceof ServletServerHttpResponse servletResponse)) {
            return body;
        }
        HttpServletResponse servlet = servletResponse.getServletResponse();
        HttpStatusCode status = HttpStatusCode.valueOf(servlet.getStatus());
        if (request.getHeaders().getFirst(HttpHeaders.RANGE) != null
                && (body instanceof List<?> || status.isSameCodeAs(HttpStatus.REQUESTED_RANGE_NOT_SATISFIABLE))) {
            // MVC has already judged the range, without the validators that If-Range needs.
            status = HttpStatus.OK;
            servlet.setStatus(status.value());
            response.getHeaders().put(HttpHeaders.CONTENT_RANGE, List.of());
        }
        boolean produces =
                servletRequest.getServletRequest().getAttribute(HandlerMapping.PRODUCIBLE_MEDIA_TYPES_ATTRIBUTE)
                        != null;
        try (var reply =
                new FileResponse(file, request, status, response.getHeaders(), produces ? negotiatedType : null)) {
            write(reply, servletResponse);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return null;
    }

    /** The file, whether it is still the body or MVC has cut it into the regions of the request's Range header. */
    private static @Nullable FastDfsResource returnedFile(@Nullable Object body, ServerHttpRequest request) {
        if (body instanceof List<?> regions
                && !regions.isEmpty()
                && regions.get(0) instanceof ResourceRegion first
                && first.getResource() instanceof FastDfsResource file) {
            // Regions that a controller has chosen itself are left to MVC.
            try {
                var asked = HttpRange.toResourceRegions(request.getHeaders().getRange(), file);
                return spans(asked).equals(spans(regions)) ? file : null;
            } catch (IllegalArgumentException notFromTheHeader) {
                return null;
            }
        }
        return body instanceof FastDfsResource file ? file : null;
    }

    private static List<List<Object>> spans(List<?> regions) {
        return regions.stream()
                .map(ResourceRegion.class::cast)
                .map(region -> List.<Object>of(region.getResource(), region.getPosition(), region.getCount()))
                .toList();
    }

    private static void write(FileResponse reply, ServletServerHttpResponse response) throws IOException {
        HttpServletResponse servlet = response.getServletResponse();
        try {
            reply.prepare();
        } catch (RuntimeException e) {
            // A length that the controller has set would cut or stall an exception handler's reply.
            servlet.setContentLengthLong(-1);
            throw e;
        }
        response.setStatusCode(reply.status());
        reply.writeHeaders();
        OutputStream out = response.getBody();
        for (byte[] chunk = null; (chunk = nextChunk(reply, chunk, servlet)) != null; ) {
            out.write(chunk);
        }
    }

    private static byte @Nullable [] nextChunk(
            FileResponse reply, byte @Nullable [] spare, HttpServletResponse servlet) {
        try {
            return reply.nextChunk(spare);
        } catch (IOException | RuntimeException e) {
            IncompleteDownload incomplete = new IncompleteDownload(e);
            // While the stream is open, the container appends its error page, which could pass for the file's end.
            try (OutputStream out = servlet.getOutputStream()) {
                out.flush();
            } catch (IOException closing) {
                incomplete.addSuppressed(closing);
            }
            throw incomplete;
        }
    }
}
