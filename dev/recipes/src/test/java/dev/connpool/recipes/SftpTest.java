package dev.connpool.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.PooledClient;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.util.List;
import org.apache.sshd.client.SshClient;
import org.apache.sshd.client.config.hosts.HostConfigEntryResolver;
import org.apache.sshd.client.keyverifier.RejectAllServerKeyVerifier;
import org.apache.sshd.client.keyverifier.RequiredServerKeyVerifier;
import org.apache.sshd.common.file.virtualfs.VirtualFileSystemFactory;
import org.apache.sshd.common.keyprovider.KeyIdentityProvider;
import org.apache.sshd.common.keyprovider.KeyPairProvider;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.server.auth.password.UserAuthPasswordFactory;
import org.apache.sshd.sftp.client.SftpClient;
import org.apache.sshd.sftp.client.SftpClient.DirEntry;
import org.apache.sshd.sftp.common.SftpException;
import org.apache.sshd.sftp.server.SftpSubsystemFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.integration.file.remote.session.Session;
import org.springframework.integration.sftp.session.SftpRemoteFileTemplate;

/** Against Apache MINA's SSH server. */
class SftpTest extends RecipeContract<SftpClient> {
    private final KeyPair hostKey = KeyPairGenerator.getInstance("EC").generateKeyPair();

    @AutoClose
    private final SshClient ssh = SshClient.setUpDefaultClient();

    @TempDir
    private Path folder;

    private SshServer server;

    SftpTest() throws GeneralSecurityException {
        ssh.setServerKeyVerifier(new RequiredServerKeyVerifier(hostKey.getPublic()));
        // Nothing is read from the .ssh folder of whoever runs the test.
        ssh.setHostConfigEntryResolver(HostConfigEntryResolver.EMPTY);
        ssh.setKeyIdentityProvider(KeyIdentityProvider.EMPTY_KEYS_PROVIDER);
        ssh.start();
    }

    @Override
    AutoCloseable startServer() throws IOException {
        SshServer started = SshServer.setUpDefaultServer();
        started.setHost(address.host());
        started.setPort(address.port());
        started.setKeyPairProvider(KeyPairProvider.wrap(hostKey));
        started.setUserAuthFactories(List.of(UserAuthPasswordFactory.INSTANCE));
        started.setPasswordAuthenticator((user, password, session) -> logIn(user, password));
        started.setSubsystemFactories(List.of(new SftpSubsystemFactory()));
        started.setFileSystemFactory(new VirtualFileSystemFactory(folder));
        started.start();
        server = started;
        return () -> started.stop(true);
    }

    @Override
    int sessions() {
        return server.getActiveSessions().size();
    }

    @Override
    ConnectionFactory<SftpClient> factory(String password) {
        return SftpConnections.of(ssh, address, USER, password);
    }

    @Override
    void work(SftpClient sftp) throws IOException {
        try (OutputStream file = sftp.write("/a.txt")) {
            file.write("content".getBytes(UTF_8));
        }
        assertThat(sftp.read("/a.txt")).hasContent("content");
    }

    @Override
    void beRefused() {
        assertThatThrownBy(() -> pool.execute(sftp -> sftp.stat("/missing"))).isInstanceOf(SftpException.class);
    }

    @Test
    void anUnknownHostKeyIsPermanent() {
        ssh.setServerKeyVerifier(RejectAllServerKeyVerifier.INSTANCE);
        ConnectionFactory<SftpClient> factory = factory(PASSWORD);
        assertThat(factory.isPermanent(catchThrowable(factory::open))).isTrue();
    }

    @Test
    void aPooledClientsStreamsHoldTheSessionUntilTheyAreClosed() throws IOException {
        SftpClient files = PooledClient.of(SftpClient.class, pool);
        work(files);
        try (InputStream file = files.read("/a.txt")) {
            assertThat(file.read()).isEqualTo('c');
            assertThat(pool.stats().busy()).isOne();
        }
        assertThat(files.readDir("/")).extracting(DirEntry::getFilename).contains("a.txt");
        assertThat(logins).hasValue(1);
    }

    @Test
    void springIntegrationKeepsItsSessionThroughAMissingFile() throws IOException {
        SftpRemoteFileTemplate template = new SftpRemoteFileTemplate(new PooledSftpSessionFactory(pool));
        template.execute(session -> {
            session.write(new ByteArrayInputStream("content".getBytes(UTF_8)), "/a.txt");
            return null;
        });
        assertThat(Files.readString(folder.resolve("a.txt"))).isEqualTo("content");
        assertThatThrownBy(() -> template.get("/missing", InputStream::readAllBytes))
                .hasRootCauseInstanceOf(SftpException.class);
        assertThat(template.list("/")).extracting(DirEntry::getFilename).contains("a.txt");
        assertThat(pool.stats().busy()).isZero();
        assertThat(logins).hasValue(1);
    }

    @Test
    void aDirtySessionWorksUntilItIsClosedAndIsThenReplaced() throws IOException {
        PooledSftpSessionFactory sessions = new PooledSftpSessionFactory(pool);
        Session<DirEntry> dirty = sessions.getSession();
        dirty.dirty();
        assertThat(dirty.exists("/")).isTrue();
        dirty.close();
        try (Session<DirEntry> next = sessions.getSession()) {
            dirty.close();
            assertThat(dirty.isOpen()).isFalse();
            assertThatIllegalStateException().isThrownBy(() -> dirty.exists("/"));
            assertThat(next.test()).isTrue();
        }
        assertThat(logins).hasValue(2);
    }

    @Test
    void springIntegrationRecoversFromARestart() throws Exception {
        SftpRemoteFileTemplate template = new SftpRemoteFileTemplate(new PooledSftpSessionFactory(pool));
        assertThat(template.exists("/")).isTrue();
        restart();
        assertThatThrownBy(() -> template.exists("/")).hasRootCauseInstanceOf(IOException.class);
        assertThat(template.exists("/")).isTrue();
    }
}
