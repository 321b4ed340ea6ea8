package dev.connpool.recipes;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ServerAddress;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import org.apache.sshd.client.SshClient;
import org.apache.sshd.client.session.ClientSession;
import org.apache.sshd.common.SshConstants;
import org.apache.sshd.common.SshException;
import org.apache.sshd.sftp.client.SftpClient;
import org.apache.sshd.sftp.client.SftpClientFactory;

/** SFTP sessions on Apache MINA SSHD. Give it a started client that verifies host keys. */
public final class SftpConnections implements ConnectionFactory<SftpClient> {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final SshClient ssh;
    private final ServerAddress address;
    private final String user;
    private final String password;

    public SftpConnections(SshClient ssh, ServerAddress address, String user, String password) {
        this.ssh = ssh;
        this.address = address;
        this.user = user;
        this.password = password;
    }

    @Override
    public SftpClient open() throws IOException {
        ClientSession session = ssh.connect(user, address.host(), address.port())
                .verify(TIMEOUT)
                .getSession();
        try {
            session.addPasswordIdentity(password);
            session.auth().verify(TIMEOUT);
            return SftpClientFactory.instance().createSftpClient(session);
        } catch (IOException | RuntimeException e) {
            session.close(true);
            throw e;
        }
    }

    @Override
    public boolean isPermanent(Throwable failure) {
        return failure instanceof SshException refusal
                && (refusal.getDisconnectCode() == SshConstants.SSH2_DISCONNECT_NO_MORE_AUTH_METHODS_AVAILABLE
                        || refusal.getDisconnectCode() == SshConstants.SSH2_DISCONNECT_HOST_KEY_NOT_VERIFIABLE);
    }

    @Override
    public boolean isAlive(SftpClient sftp) throws IOException {
        return sftp.canonicalPath(".") != null;
    }

    /** SFTP numbers its requests, so only a failure of SSH itself spoils a session. A missing file does not. */
    @Override
    public boolean isBroken(SftpClient sftp, Throwable failure) {
        return !sftp.isOpen() || failure instanceof SshException || failure instanceof InterruptedIOException;
    }

    /** Closing only the client would leave its SSH session open. */
    @Override
    public void close(SftpClient sftp) throws IOException {
        sftp.getSession().close();
    }

    @Override
    public String server() {
        return address.toString();
    }
}
