package dev.connpool.sample;

import dev.connpool.core.PoolException;
import dev.connpool.fastdfs.FastDfsException;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.servlet.autoconfigure.MultipartProperties;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.context.request.WebRequest;
import org.springframework.web.multipart.MaxUploadSizeExceededException;
import org.springframework.web.multipart.MultipartException;
import org.springframework.web.servlet.mvc.method.annotation.ResponseEntityExceptionHandler;

/** Answers every refusal with problem details (RFC 9457). The base class covers those of Spring MVC. */
@RestControllerAdvice
final class Problems extends ResponseEntityExceptionHandler {
    /** The pool probes a lost server at least once a second. */
    private static final String RETRY_SECONDS = "1";

    private final MultipartProperties multipart;

    Problems(MultipartProperties multipart) {
        this.multipart = multipart;
    }

    @ExceptionHandler
    ResponseEntity<Object> missing(FastDfsException.NotFound failure) {
        return problem(HttpStatus.NOT_FOUND, failure.getMessage());
    }

    @ExceptionHandler({FastDfsException.BadRequest.class, MultipartException.class})
    ResponseEntity<Object> malformed(RuntimeException failure) {
        return problem(HttpStatus.BAD_REQUEST, failure.getMessage());
    }

    @ExceptionHandler
    ResponseEntity<Object> full(FastDfsException.NoSpace failure) {
        return problem(HttpStatus.INSUFFICIENT_STORAGE, failure.getMessage());
    }

    /** An unknown outcome is among them because repeating an upload or a delete does no harm. */
    @ExceptionHandler({PoolException.class, FastDfsException.Unavailable.class, FastDfsException.OutcomeUnknown.class})
    ResponseEntity<Object> unavailable(Exception failure) {
        return ResponseEntity.status(HttpStatus.SERVICE_UNAVAILABLE)
                .header(HttpHeaders.RETRY_AFTER, RETRY_SECONDS)
                .body(ProblemDetail.forStatusAndDetail(HttpStatus.SERVICE_UNAVAILABLE, failure.getMessage()));
    }

    @ExceptionHandler
    ResponseEntity<Object> failed(FastDfsException failure) {
        logger.warn(failure.getMessage());
        return problem(HttpStatus.BAD_GATEWAY, failure.getMessage());
    }

    /** Tomcat reports an over-long name in this way too. */
    @Override
    protected ResponseEntity<Object> handleMaxUploadSizeExceededException(
            MaxUploadSizeExceededException failure, HttpHeaders headers, HttpStatusCode status, WebRequest request) {
        String size = Sizes.format(multipart.getMaxFileSize().toBytes());
        return problem(
                status,
                "A file may have at most " + size + ", and its name " + FileNames.MAX_CHARACTERS + " characters.");
    }

    private static ResponseEntity<Object> problem(HttpStatusCode status, @Nullable String detail) {
        return ResponseEntity.status(status).body(ProblemDetail.forStatusAndDetail(status, detail));
    }
}
