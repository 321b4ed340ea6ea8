package dev.connpool.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.apache.coyote.http11.Http11NioProtocol;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;

class ShutdownStatusTest {
    /** Tomcat asks for this timeout just before it reads a request line, which is the one moment that matters. */
    public static class PausesAtTheRequestLine extends Http11NioProtocol {
        private volatile boolean paused;

        @Override
        public int getKeepAliveTimeout() {
            paused = true;
            return super.getKeepAliveTimeout();
        }

        @Override
        public boolean isPaused() {
            return paused;
        }
    }

    static class WithThatProtocol implements WebServerFactoryCustomizer<TomcatServletWebServerFactory> {
        @Override
        public void customize(TomcatServletWebServerFactory factory) {
            factory.setProtocol(PausesAtTheRequestLine.class.getName());
        }
    }

    @Test
    void aRequestThatMeetsTheStartOfAShutdownGets503(@TempDir Path data) {
        try (var sample = new RunningSample(data, "spring.main.sources=" + WithThatProtocol.class.getName())) {
            assertThat(sample.get("/icon.svg").statusCode()).isEqualTo(503);
        }
    }
}
