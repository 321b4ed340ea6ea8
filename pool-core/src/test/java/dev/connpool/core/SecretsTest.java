package dev.connpool.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.ConnectException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SecretsTest extends PoolFixture {
    private static final String URL = "amqp://app:hun/ter2@broker:5672/orders";

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            redis://app:hunter2@cache:6379/0             | redis://******@cache:6379/0
            redis://:hunter2@cache                       | redis://******@cache
            redis://hunter2@cache                        | redis://******@cache
            ftp://app:hun/ter@2#?@files/in               | ftp://******@files/in
            ftp://app:123/hunter2@files                  | ftp://******@files
            ftp://me@example.com:hun/ter2@files          | ftp://******@files
            bad URI: ftp://app:hun ter2@files, index 9   | bad URI: ftp://******@files, index 9
            app:hun/ter2@files:21                        | ******@files:21
            jdbc:oracle:thin:app/hunter2@db:1521         | jdbc:oracle:thin:******@db:1521
            jdbc:mysql://db:3306/x?user=a@b&password=h/2 | jdbc:mysql://db:3306/x?user=a@b&password=******
            jdbc:mysql://db/x?password=hun@ter2&ssl=true | jdbc:mysql://db/x?password=******&ssl=true
            jdbc:sqlserver://db;password={hun;ter 2};a=b | jdbc:sqlserver://db;password=******;a=b
            host=db password='hun ter2' port=1           | host=db password=****** port=1
            """)
    void masksCredentialsAsPeopleWriteThem(String text, String masked) {
        assertThat(Secrets.mask(text)).isEqualTo(masked);
        assertThat(Secrets.mask(masked)).isEqualTo(masked);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "db:5432",
                "http://db:80 failed, write to ops@example.com",
                "http://[::1]:80 failed for app@db",
                "jdbc:oracle:thin:@db:1521",
                "Access denied for user 'app'@'db'",
                "java.io.IOException: closed Socket@1a2b"
            })
    void leavesOtherTextAlone(String text) {
        assertThat(Secrets.mask(text)).isEqualTo(text);
    }

    @Test
    void aFailureWithoutSecretsKeepsItsIdentityEvenAsTheCauseOfAMaskedOne() {
        ConnectException clean = new ConnectException("refused");
        assertThat(Secrets.mask(clean)).isSameAs(clean);
        assertThat(Secrets.mask(new IOException(URL, clean)))
                .hasToString("java.io.IOException: amqp://******@broker:5672/orders")
                .cause()
                .isSameAs(clean);
    }

    @Test
    void causesThatFormACycleAreMasked() {
        IOException first = new IOException(URL);
        first.initCause(new IOException("second", first));
        assertThat(stackTrace(Secrets.mask(first))).contains("second").doesNotContain("ter2");
    }

    @Test
    void thePoolWritesNoCredentialsOfItsFactory() {
        server = new FakeServer() {
            @Override
            public String server() {
                return URL;
            }
        };
        server.beforeOpen = () -> {
            IOException failure = new IOException("cannot dial " + URL, new IllegalStateException(URL));
            failure.addSuppressed(new IOException(URL));
            throw failure;
        };
        start(sized(1, 1));
        String written = String.join(
                "\n",
                pool.server(),
                pool.toString(),
                String.join("\n", log),
                stackTrace(failureAfterWaiting(pool::acquire)),
                stackTrace(stats().lastFailure().orElseThrow()),
                stackTrace(failureAfterWaiting(() ->
                        create("required", server, sized(1, 1).required(true).build(), clock))));
        assertThat(written).contains("cannot dial amqp://******@broker:5672").doesNotContain("ter2");
    }

    @Test
    void aMalformedAddressIsQuotedWithoutItsPassword() {
        assertThatThrownBy(() -> ServerAddress.parse("address", URL, 1))
                .hasMessageContaining("broker")
                .hasMessageNotContaining("ter2");
        assertThatThrownBy(() -> ServerAddress.parseAll("address", List.of("a://u:hun,ter2@h"), 1))
                .hasMessageNotContainingAny("hun", "ter2");
    }

    private static String stackTrace(Throwable failure) {
        StringWriter text = new StringWriter();
        failure.printStackTrace(new PrintWriter(text));
        return text.toString();
    }
}
