package dev.connpool.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.ConnectionFactory;
import jakarta.mail.Message;
import jakarta.mail.MessagingException;
import jakarta.mail.SendFailedException;
import jakarta.mail.Session;
import jakarta.mail.Transport;
import jakarta.mail.internet.MimeMessage;
import java.io.IOException;
import java.io.InputStream;
import java.util.Properties;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.subethamail.smtp.auth.LoginFailedException;
import org.subethamail.smtp.auth.PlainAuthenticationHandlerFactory;
import org.subethamail.smtp.helper.SimpleMessageListener;
import org.subethamail.smtp.server.SMTPServer;
import org.subethamail.smtp.server.SessionHandler;

/** Against SubEthaSMTP. */
class SmtpTest extends RecipeContract<Transport> implements SimpleMessageListener, SessionHandler {
    private final Queue<String> delivered = new ConcurrentLinkedQueue<>();
    private final AtomicInteger sessions = new AtomicInteger();
    private final Session session = mailSession();

    private static Session mailSession() {
        Properties properties = new Properties();
        properties.setProperty("mail.smtp.connectiontimeout", "10000");
        properties.setProperty("mail.smtp.timeout", "10000");
        properties.setProperty("mail.smtp.localhost", "client.test");
        properties.setProperty("mail.from", "shop@client.test");
        return Session.getInstance(properties);
    }

    @Override
    AutoCloseable startServer() {
        SMTPServer server = SMTPServer.port(address.port())
                .bindAddress(LOOPBACK)
                .hostName("server.test")
                .insertReceivedHeaders(false)
                .requireAuth()
                .authenticationHandlerFactory(new PlainAuthenticationHandlerFactory((user, password, context) -> {
                    if (!logIn(user, password)) {
                        throw new LoginFailedException();
                    }
                }))
                .simpleMessageListener(this)
                .sessionHandler(this)
                .build();
        server.start();
        return server::stop;
    }

    @Override
    int sessions() {
        return sessions.get();
    }

    @Override
    ConnectionFactory<Transport> factory(String password) {
        return SmtpConnections.of(session, address, USER, password);
    }

    @Override
    void work(Transport smtp) throws MessagingException {
        send(smtp, "customer@server.test");
        assertThat(delivered.poll()).contains("Your order has shipped");
        assertThat(delivered).isEmpty();
    }

    @Override
    void beRefused() {
        assertThatThrownBy(() -> pool.execute(smtp -> send(smtp, "nobody@server.test")))
                .isInstanceOf(SendFailedException.class);
    }

    private Message send(Transport smtp, String recipient) throws MessagingException {
        MimeMessage message = new MimeMessage(session);
        message.setFrom();
        message.setRecipients(Message.RecipientType.TO, recipient);
        message.setText("Your order has shipped");
        smtp.sendMessage(message, message.getAllRecipients());
        return message;
    }

    @Override
    public boolean accept(String from, String recipient) {
        return !recipient.startsWith("nobody");
    }

    @Override
    public SessionAcceptance accept(org.subethamail.smtp.server.Session opened) {
        sessions.incrementAndGet();
        return SessionAcceptance.success();
    }

    @Override
    public void deliver(String from, String recipient, InputStream data) throws IOException {
        delivered.add(new String(data.readAllBytes(), UTF_8));
    }

    @Override
    public void onSessionEnd(org.subethamail.smtp.server.Session ended) {
        sessions.decrementAndGet();
    }
}
