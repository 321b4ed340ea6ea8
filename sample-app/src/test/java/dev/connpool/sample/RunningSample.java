package dev.connpool.sample;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.test.EmbeddedFastDfs;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The real application on a free port, and a client for it. */
final class RunningSample implements AutoCloseable {
    /** What a refusal says: no address, and no Java. */
    static final String ONE_SENTENCE = "[A-Za-z ]{10,60}\\.";

    static final String NO_VALIDATION = "pool.validate-after=1h";
    static final String END_OF_FORM = "\r\n--edge--\r\n";

    final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    final String url;

    private final ConfigurableApplicationContext context;

    RunningSample(Path data, String... settings) {
        this(0, data, settings);
    }

    RunningSample(int port, Path data, String... settings) {
        Stream<String> fixed = Stream.of(
                "server.port=" + port, "sample.data=" + data, "spring.main.banner-mode=off", "logging.level.root=warn");
        String[] arguments = Stream.concat(fixed, Stream.of(settings))
                .map(setting -> "--" + setting)
                .toArray(String[]::new);
        context = SpringApplication.run(SampleApplication.class, arguments);
        url = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port");
    }

    static byte[] randomBytes(int count) {
        byte[] bytes = new byte[count];
        new Random(count).nextBytes(bytes);
        return bytes;
    }

    static JsonNode json(HttpResponse<byte[]> response) {
        return JsonMapper.shared().readTree(response.body());
    }

    static String header(HttpResponse<?> response, String name) {
        return response.headers().firstValue(name).orElse(null);
    }

    /** Checks that the reply is problem details with this status, and returns the detail. */
    static String problem(HttpResponse<byte[]> response, int status) {
        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(header(response, "Content-Type")).startsWith("application/problem+json");
        assertThat(json(response).get("status").asInt()).isEqualTo(status);
        return json(response).get("detail").asString();
    }

    int port() {
        return URI.create(url).getPort();
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    HttpRequest.Builder request(String method, String path) {
        return HttpRequest.newBuilder(URI.create(url + path))
                .timeout(Duration.ofSeconds(60))
                .method(method, BodyPublishers.noBody());
    }

    /** An upload with the name written as a browser writes it. */
    HttpRequest.Builder uploadRequest(String name, byte[] content) {
        String escaped = name.replace("\"", "%22");
        var body = new ByteArrayOutputStream();
        body.writeBytes(
                ("--edge\r\nContent-Disposition: form-data; name=\"file\"; filename=\"" + escaped + "\"\r\n\r\n")
                        .getBytes(UTF_8));
        body.writeBytes(content);
        body.writeBytes("\r\n--edge--\r\n".getBytes(UTF_8));
        return request("POST", "/files")
                .header("Content-Type", "multipart/form-data; boundary=edge")
                .POST(BodyPublishers.ofByteArray(body.toByteArray()));
    }

    /** Sends all of a large upload but its {@link #END_OF_FORM}. */
    Socket beginUpload(String name, String key) throws IOException {
        String form = "--edge\r\nContent-Disposition: form-data; name=\"file\"; filename=\"" + name + "\"\r\n\r\n"
                + "x".repeat(300_000);
        String head = "POST /files HTTP/1.1\r\nHost: localhost\r\nIdempotency-Key: " + key
                + "\r\nContent-Type: multipart/form-data; boundary=edge\r\nContent-Length: "
                + (form.length() + END_OF_FORM.length()) + "\r\n\r\n";
        Socket sender = new Socket(URI.create(url).getHost(), port());
        sender.getOutputStream().write((head + form).getBytes(UTF_8));
        return sender;
    }

    /**
     * Freezes the embedded storage so that the next upload reaches it and then hangs. That takes a connection which is
     * open, and which the pool will lend unchecked: start the sample with {@link #NO_VALIDATION}.
     */
    void freezeTheNextUpload() {
        FastDfsClient files = bean(FastDfsClient.class);
        files.delete(files.upload(new byte[1], "bin"));
        bean(EmbeddedFastDfs.class).storage().freeze();
    }

    /** The names in the list, newest first. */
    List<String> names() {
        return bean(Catalog.class).newestFirst().stream().map(StoredFile::name).toList();
    }

    HttpResponse<byte[]> send(HttpRequest.Builder request) {
        try {
            return http.send(request.build(), BodyHandlers.ofByteArray());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    HttpResponse<byte[]> get(String path) {
        return send(request("GET", path));
    }

    String text(String path) {
        return new String(get(path).body(), UTF_8);
    }

    /** Uploads and returns the id. */
    String upload(String name, byte[] content) {
        HttpResponse<byte[]> response = send(uploadRequest(name, content));
        assertThat(response.statusCode()).isEqualTo(201);
        return json(response).get("id").asString();
    }

    @Override
    public void close() {
        context.close();
    }
}
