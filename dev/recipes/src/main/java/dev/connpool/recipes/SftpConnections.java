package dev.connpool.recipes;

import static org.apache.sshd.common.SshConstants.SSH2_DISCONNECT_HOST_KEY_NOT_VERIFIABLE;
import static org.apache.sshd.common.SshConstants.SSH2_DISCONNECT_NO_MORE_AUTH_METHODS_AVAILABLE;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ServerAddress;
import java.io.InterruptedIOException;
import org.apache.sshd.client.SshClient;
import org.apache.sshd.common.SshException;
import org.apache.sshd.sftp.client.SftpClient;
import org.apache.sshd.sftp.client.SftpClientFactory;

/** SFTP sessions on Apache MINA SSHD. */
public final class SftpConnections {
    private static final int TIMEOUT_MILLIS = 10_000;

    private SftpConnections() {}

    /** Give it a started client that verifies host keys. */
    public static ConnectionFactory<SftpClient> of(SshClient ssh, ServerAddress server, String user, String password) {
        return ConnectionFactory.builder(
                        () -> ssh.connect(user, server.host(), server.port())
                                .verify(TIMEOUT_MILLIS)
                                .getSession(),
                        session -> {
                            session.addPasswordIdentity(password);
                            session.auth().verify(TIMEOUT_MILLIS);
                            return SftpClientFactory.instance().createSftpClient(session);
                        })
                .isPermanent(failure -> failure instanceof SshException refusal
                        && (refusal.getDisconnectCode() == SSH2_DISCONNECT_NO_MORE_AUTH_METHODS_AVAILABLE
                                || refusal.getDisconnectCode() == SSH2_DISCONNECT_HOST_KEY_NOT_VERIFIABLE))
                .isAlive(sftp -> sftp.canonicalPath(".") != null)
                // SFTP numbers its requests, so only a failure of SSH itself spoils a session. A missing file does not.
                .isBroken(
                        (sftp, e) -> !sftp.isOpen() || e instanceof SshException || e instanceof InterruptedIOException)
                .close(sftp -> sftp.getSession().close()) // Closing only the client would leave its SSH session open.
                .server(server)
                .build();
    }
}
