package dev.connpool.fastdfs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.InvalidSettingException;
import dev.connpool.core.ServerAddress;
import dev.connpool.fastdfs.internal.routing.AddressMap;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
    private static final FileId ID = FileId.parse("group1/M00/00/00/fwAAAWVd7l2AcQd1AAAABTYQpoY123.jpg");

    @Test
    void trackersDefaultToLocalhostAndTakeWhatPeopleType() {
        assertThat(FastDfsClient.builder().trackerAddresses()).hasToString("[localhost:22122]");
        assertThat(FastDfsClient.builder()
                        .trackers("a.example:1, b.example", " [::1] ")
                        .trackerAddresses())
                .hasToString("[a.example:1, b.example:22122, [::1]:22122]");
    }

    @Test
    void aBadValueNamesItsSetting() {
        Map<String, Consumer<FastDfsClientBuilder>> cases = Map.of(
                "trackers", builder -> builder.trackers("host:99999"),
                "connect-timeout", builder -> builder.connectTimeout(Duration.ZERO),
                "network-timeout", builder -> builder.networkTimeout(Duration.ofSeconds(-1)),
                "charset", builder -> builder.charset(Charset.forName("UTF-16")),
                "web-url", builder -> builder.webUrl("files.example.com"),
                "address-map", builder -> builder.addressMap(Map.of("10.0.0.1", "http://x")),
                "max-spool", builder -> builder.maxSpool(-1),
                "spool-directory", builder -> builder.spoolDirectory(Path.of("no", "such", "folder")),
                "max-in-memory", builder -> builder.maxInMemory(1L << 31));

        cases.forEach((setting, mistake) -> assertThatThrownBy(() -> mistake.accept(FastDfsClient.builder()))
                .hasMessageContaining(setting)
                .isInstanceOfSatisfying(
                        InvalidSettingException.class,
                        e -> assertThat(e.settings()).containsExactly(setting)));
    }

    @ParameterizedTest
    @CsvSource({
        "10.0.0.1, 23000, nat.example:23000",
        "10.0.0.1, 23001, other.example:1",
        "10.0.0.2, 7, nat.example:9",
        "fd00::1, 23000, [::1]:23000",
        "10.0.0.3, 23000, 10.0.0.3:23000"
    })
    void theAddressMapPrefersAnExactMatch(String host, int port, String expected) {
        AddressMap map = new AddressMap(Map.of(
                "10.0.0.1",
                "nat.example",
                "10.0.0.1:23001",
                "other.example:1",
                "10.0.0.2",
                "nat.example:9",
                "[FD00::1]",
                "::1"));

        assertThat(map.translate(new ServerAddress(host, port))).hasToString(expected);
    }

    @Test
    void aBadWebUrlIsQuotedWithoutItsPassword() {
        assertThatThrownBy(() -> WebUrls.base("ftp://user:hunter2@files.example.com"))
                .hasMessageContaining("files.example.com")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aUrlNeedsAWebUrl() {
        assertThat(urls("https://files.example.com/cdn/ ", "").url(ID, Instant.EPOCH))
                .hasToString("https://files.example.com/cdn/" + ID);
        assertThatThrownBy(() -> urls(" ", "").url(ID, Instant.EPOCH)).hasMessageContaining("web-url");
    }

    /** The tokens are those that the server's fdfs_http_gen_token gives. */
    @ParameterizedTest
    @CsvSource({"FastDFS1234567890, c869ebf7fa8c0f105b7c710690701cbf", "密钥, a36bab341199b0ba447828ca8f34643a"})
    void theTokenIsTheServersOwn(String key, String token) {
        URI url = urls("http://files.example.com", key).url(ID, Instant.ofEpochSecond(1_700_000_000));

        assertThat(url).hasToString("http://files.example.com/" + ID + "?token=" + token + "&ts=1700000000");
        assertThat(FileId.parse(url.toString())).isEqualTo(ID);
    }

    @Test
    void aUrlWithoutTheGroupHasTheSameToken() {
        URI url = new WebUrls("fastdfs", "http://host", false, "FastDFS1234567890", UTF_8)
                .url(ID, Instant.ofEpochSecond(1_700_000_000));

        assertThat(url)
                .hasToString("http://host/" + ID.path() + "?token=c869ebf7fa8c0f105b7c710690701cbf&ts=1700000000");
        assertThat(FileId.parseInGroup("group1", url.toString())).isEqualTo(ID);
    }

    private static WebUrls urls(String webUrl, String key) {
        return new WebUrls("fastdfs", WebUrls.base(webUrl), true, key, UTF_8);
    }
}
