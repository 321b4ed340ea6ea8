package dev.connpool.autoconfigure.actuate;

import com.jayway.jsonpath.JsonPath;
import dev.connpool.autoconfigure.Contexts;
import dev.connpool.autoconfigure.FakeServer;
import dev.connpool.autoconfigure.FakeServer.Link;
import dev.connpool.core.ConnectionPool;
import dev.connpool.test.EmbeddedFastDfs;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A running application with one pool, {@code orders}, seen only through HTTP so that it suits every Boot. */
final class WebApplication implements AutoCloseable {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    final ConfigurableApplicationContext context;
    final ConnectionPool<Link> orders;
    final FakeServer server;
    private final String base;

    WebApplication(String... properties) {
        context = new SpringApplicationBuilder(Application.class)
                .properties(
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "spring.main.banner-mode=off",
                        "logging.level.root=warn")
                // Unless a test gives trackers, nothing may dial the default one.
                .properties("pool.fastdfs.enabled=false")
                .properties(properties)
                .run();
        orders = Contexts.pool(context, "orders");
        server = context.getBean(FakeServer.class);
        base = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port");
    }

    /** With a FastDFS client too, and everything shown. */
    static WebApplication on(EmbeddedFastDfs cluster) {
        return new WebApplication(
                "pool.fastdfs.enabled=true",
                "pool.fastdfs.trackers=" + cluster.trackerAddresses(),
                "pool.keepalive=100ms",
                "management.endpoints.web.exposure.include=*",
                "management.endpoint.health.show-details=always");
    }

    CompletableFuture<HttpResponse<String>> begin(String method, String path, String json) {
        HttpRequest request = HttpRequest.newBuilder(URI.create(base + path))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(json))
                .timeout(Duration.ofSeconds(30))
                .build();
        return HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString());
    }

    HttpResponse<String> send(String method, String path, String json) {
        return begin(method, path, json).join();
    }

    HttpResponse<String> get(String path) {
        return send("GET", path, "");
    }

    /** From the port of Actuator, which may be the application's own. */
    HttpResponse<String> getAs(String accept, String path) {
        String port = context.getEnvironment().getProperty("local.management.port");
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path));
        if (!accept.isEmpty()) {
            request.header("Accept", accept);
        }
        return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }

    Object read(String path, String jsonPath) {
        return JsonPath.read(get(path).body(), jsonPath);
    }

    @Override
    public void close() {
        context.close();
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    @RestController
    static class Application {
        @Autowired
        private ObjectProvider<ConnectionPool<Link>> orders;

        @Bean
        static FakeServer orders(@Value("${orders.server:fake:1}") String address) {
            return new FakeServer(address);
        }

        @GetMapping("/borrow")
        String borrow() {
            return orders.getObject().execute(link -> "closes=" + link.closes);
        }
    }
}
