package dev.connpool.autoconfigure.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.fastdfs.FastDfsClient;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.spring.FastDfsResource;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.core.io.support.ResourceRegion;
import org.springframework.http.ContentDisposition;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

class WebMvcContractTest extends WebContract {
    @Override
    SpringApplicationBuilder configure(SpringApplicationBuilder application) {
        return application.web(WebApplicationType.SERVLET).sources(Previews.class);
    }

    private HttpResponse<byte[]> upload(String name) {
        String body = "--edge\r\nContent-Disposition: form-data; name=\"file\"; filename=\"" + name
                + "\"\r\nContent-Type: application/geo+json\r\n\r\n{}\r\n--edge--\r\n";
        return begin(request("/files", "Content-Type", "multipart/form-data; boundary=edge")
                        .POST(BodyPublishers.ofString(body)))
                .join();
    }

    @Test
    void aFormsFileComesBackWithItsNameAndType() {
        String id = text(upload("地图 %22a%22.geojson")).replace("\"", "");
        HttpResponse<byte[]> response = get("/files/" + id);

        assertThat(text(response)).isEqualTo("{}");
        assertThat(header(response, "Content-Type")).isEqualTo("application/geo+json");
        assertThat(ContentDisposition.parse(header(response, "Content-Disposition"))
                        .getFilename())
                .isEqualTo("地图 \"a\".geojson");
    }

    @Test
    void aRefusedUploadSaysWhy() {
        HttpResponse<byte[]> tooLong = upload("x".repeat(256));
        assertThat(tooLong.statusCode()).isEqualTo(400);
        assertThat(text(tooLong)).contains("at most 255 characters");

        cluster.storage().setFull(true);
        try {
            assertThat(upload("a").statusCode()).isEqualTo(507);
        } finally {
            cluster.storage().setFull(false);
        }
    }

    @Test
    void aControllersOwnRegionsAreNotWidenedToTheRangeThatWasAskedFor() {
        FileId id = files.upload(new byte[] {1, 2, 3, 4, 5}, "bin");

        assertThat(get("/preview/" + id, "Range", "bytes=0-").body()).containsExactly(2, 3);
    }

    @RestController
    static class Previews {
        @Autowired
        FastDfsClient files;

        @GetMapping("/preview/{*id}")
        ResponseEntity<List<ResourceRegion>> preview(@PathVariable FileId id) {
            return ResponseEntity.status(206)
                    .header("Content-Type", "video/mp4")
                    .body(List.of(new ResourceRegion(new FastDfsResource(files, id), 1, 2)));
        }
    }
}
