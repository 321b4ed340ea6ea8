package dev.connpool.recipes;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ServerAddress;
import jakarta.mail.AuthenticationFailedException;
import jakarta.mail.SendFailedException;
import jakarta.mail.Session;
import jakarta.mail.Transport;

/** SMTP connections on Jakarta Mail. */
public final class SmtpConnections {
    private SmtpConnections() {}

    /** Give it a session that sets timeouts and TLS: by default it has neither. */
    public static ConnectionFactory<Transport> of(Session session, ServerAddress server, String user, String password) {
        return ConnectionFactory.builder(() -> session.getTransport("smtp"), smtp -> {
                    smtp.connect(server.host(), server.port(), user, password);
                    return smtp;
                })
                // The message is the server's reply. One that begins with 4 asks to try again later.
                .isPermanent(failure -> failure instanceof AuthenticationFailedException
                        && String.valueOf(failure.getMessage()).startsWith("5"))
                .isAlive(Transport::isConnected) // Sends a NOOP.
                // A refused address or message leaves the connection usable, but a hang-up can throw the same.
                .isBroken((smtp, failure) -> !(failure instanceof SendFailedException && smtp.isConnected()))
                .server(server)
                .build();
    }
}
