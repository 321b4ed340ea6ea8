package dev.connpool.recipes;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ServerAddress;
import jakarta.mail.AuthenticationFailedException;
import jakarta.mail.MessagingException;
import jakarta.mail.SendFailedException;
import jakarta.mail.Session;
import jakarta.mail.Transport;

/** SMTP connections on Jakarta Mail. Give it a session that sets timeouts and TLS: by default it has neither. */
public final class SmtpConnections implements ConnectionFactory<Transport> {
    private final Session session;
    private final ServerAddress address;
    private final String user;
    private final String password;

    public SmtpConnections(Session session, ServerAddress address, String user, String password) {
        this.session = session;
        this.address = address;
        this.user = user;
        this.password = password;
    }

    @Override
    public Transport open() throws MessagingException {
        Transport smtp = session.getTransport("smtp");
        smtp.connect(address.host(), address.port(), user, password);
        return smtp;
    }

    /** The message is the server's reply. One that begins with 4 asks to try again later. */
    @Override
    public boolean isPermanent(Throwable failure) {
        return failure instanceof AuthenticationFailedException
                && String.valueOf(failure.getMessage()).startsWith("5");
    }

    @Override
    public boolean isAlive(Transport smtp) {
        return smtp.isConnected(); // Sends a NOOP.
    }

    /** A refused address or message leaves the connection usable, but a hang-up can throw the same exception. */
    @Override
    public boolean isBroken(Transport smtp, Throwable failure) {
        return !(failure instanceof SendFailedException && smtp.isConnected());
    }

    @Override
    public String server() {
        return address.toString();
    }
}
