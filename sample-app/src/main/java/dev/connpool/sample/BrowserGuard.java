package dev.connpool.sample;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.HandlerExceptionResolver;

/**
 * Keeps other sites' pages from making changes through a visitor's browser, before any upload is read. It relies on
 * headers that browsers add and pages cannot forge, so programs such as curl need no token.
 */
@Component
final class BrowserGuard extends OncePerRequestFilter {
    private static final Set<String> READS = Set.of("GET", "HEAD", "OPTIONS");

    /** Hosts that no other site's DNS can point here. */
    private static final Pattern LOCAL_OR_NUMERIC = Pattern.compile("(?i)localhost|[0-9.]+|\\[[0-9a-f:.]+]");

    private static final String POLICY =
            "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'self'";

    private final List<String> hosts;
    private final HandlerExceptionResolver problems;

    BrowserGuard(
            SampleProperties properties, @Qualifier("handlerExceptionResolver") HandlerExceptionResolver problems) {
        this.hosts = properties.hosts();
        this.problems = problems;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        response.setHeader("Content-Security-Policy", POLICY);
        response.setHeader("X-Content-Type-Options", "nosniff");
        if (READS.contains(request.getMethod())) {
            chain.doFilter(request, response);
        } else if (isCrossSite(request)) {
            refuse(request, response, "Another site's page may not make changes here.");
        } else if (request.getHeader(HttpHeaders.ORIGIN) != null && !isOurs(request.getServerName())) {
            refuse(request, response, "To make changes under this host name, add it to sample.hosts.");
        } else {
            chain.doFilter(request, response);
        }
    }

    private static boolean isCrossSite(HttpServletRequest request) {
        String site = request.getHeader("Sec-Fetch-Site");
        if (site != null) {
            return !site.equals("same-origin");
        }
        // Over plain HTTP, browsers send Sec-Fetch-Site to localhost only.
        String origin = request.getHeader(HttpHeaders.ORIGIN);
        return origin != null && !origin.endsWith("://" + request.getHeader(HttpHeaders.HOST));
    }

    /** A site that points its own name at this machine would otherwise count as the same origin. */
    private boolean isOurs(String host) {
        return LOCAL_OR_NUMERIC.matcher(host).matches() || hosts.stream().anyMatch(host::equalsIgnoreCase);
    }

    private void refuse(HttpServletRequest request, HttpServletResponse response, String reason) {
        problems.resolveException(request, response, null, new ResponseStatusException(HttpStatus.FORBIDDEN, reason));
    }
}
