package dev.connpool.sample;

import org.apache.catalina.connector.Connector;
import org.springframework.boot.tomcat.TomcatConnectorCustomizer;
import org.springframework.stereotype.Component;

/** Tomcat makes a system call for each 8 KB of a response unless its buffer is larger, and Boot has no key for that. */
@Component
final class SocketBuffers implements TomcatConnectorCustomizer {
    @Override
    public void customize(Connector connector) {
        connector.setProperty("socket.appWriteBufSize", Integer.toString(64 * 1024));
    }
}
