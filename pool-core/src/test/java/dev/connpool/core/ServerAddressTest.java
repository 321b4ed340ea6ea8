package dev.connpool.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerAddressTest {

    @ParameterizedTest
    @CsvSource({
        "host, host:22122",
        "' Host.Example:1 ', host.example:1",
        "'host: 80', host:80",
        "my_tracker:80, my_tracker:80",
        "127.0.0.1:65535, 127.0.0.1:65535",
        "::1, [::1]:22122",
        "[::1], [::1]:22122",
        "[2001:DB8::1]:80, [2001:db8::1]:80",
        "2001:db8:0:0:0:0:0:1234, [2001:db8:0:0:0:0:0:1234]:22122"
    })
    void readsWhatPeopleType(String typed, String meant) {
        assertThat(ServerAddress.parse("trackers", typed, 22122)).hasToString(meant);
    }

    @ParameterizedTest
    @CsvSource({
        "host:0, 65535",
        "host:99999, 65535",
        "host:abc, host:port",
        "host:, host:port",
        ":80, host:port",
        "a:1 b:2, host:port",
        "host：80, ASCII",
        "http://host, scheme",
        "22122, IPv4",
        "127.0.0.256, IPv4",
        "127.0.0.1.22122, IPv4",
        "::1:22122, brackets",
        "::1:8888, brackets",
        "[host]:80, IPv6"
    })
    void refusesWithTheSettingTheTextAndTheRule(String typed, String rule) {
        assertThatThrownBy(() -> ServerAddress.parse("trackers", typed, 22122))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageContainingAll("trackers", typed, rule);
    }

    @Test
    void readsListsAndCommasAlikeAndCountsRepeatsOnce() {
        assertThat(ServerAddress.parseAll("trackers", List.of("a:1 , b,", "A:1", " "), 2))
                .containsExactly(new ServerAddress("a", 1), new ServerAddress("b", 2));
        assertThatThrownBy(() -> ServerAddress.parseAll("trackers", List.of(" , "), 2))
                .hasMessageContaining("trackers is empty");
    }
}
