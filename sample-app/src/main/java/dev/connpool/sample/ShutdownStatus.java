package dev.connpool.sample;

import jakarta.servlet.ServletException;
import java.io.IOException;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;
import org.apache.coyote.AbstractProtocol;
import org.springframework.boot.tomcat.ConfigurableTomcatWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/**
 * Answers 503 to a request that meets the start of a shutdown, so that its sender tries another instance. Tomcat means
 * to as well, but having skipped the request's headers it misses {@code Host}, and changes its answer to 400.
 */
@Component
final class ShutdownStatus implements WebServerFactoryCustomizer<ConfigurableTomcatWebServerFactory> {
    @Override
    public void customize(ConfigurableTomcatWebServerFactory factory) {
        factory.addEngineValves(new ValveBase(true) {
            @Override
            public void invoke(Request request, Response response) throws IOException, ServletException {
                if (response.getStatus() == HttpStatus.BAD_REQUEST.value()
                        && request.getConnector().getProtocolHandler() instanceof AbstractProtocol<?> protocol
                        && protocol.isPaused()) {
                    response.setStatus(HttpStatus.SERVICE_UNAVAILABLE.value());
                }
                getNext().invoke(request, response);
            }
        });
    }
}
