package dev.connpool.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.connpool.core.ConnectionFactory;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.net.ftp.FTP;
import org.apache.commons.net.ftp.FTPClient;
import org.apache.ftpserver.ConnectionConfigFactory;
import org.apache.ftpserver.FtpServer;
import org.apache.ftpserver.FtpServerFactory;
import org.apache.ftpserver.ftplet.DefaultFtplet;
import org.apache.ftpserver.ftplet.FtpException;
import org.apache.ftpserver.ftplet.FtpRequest;
import org.apache.ftpserver.ftplet.FtpSession;
import org.apache.ftpserver.ftplet.FtpletResult;
import org.apache.ftpserver.listener.Listener;
import org.apache.ftpserver.listener.ListenerFactory;
import org.apache.ftpserver.usermanager.impl.BaseUser;
import org.apache.ftpserver.usermanager.impl.WritePermission;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Against Apache FtpServer. */
class FtpTest extends RecipeContract<FTPClient> {
    /** Bytes that a transfer in ASCII mode would change. */
    private static final byte[] CONTENT = {'a', '\n', 'b', '\r', '\n'};

    @TempDir
    private Path folder;

    private Listener listener;

    @Override
    AutoCloseable startServer() throws FtpException {
        ListenerFactory listeners = new ListenerFactory();
        listeners.setServerAddress(address.host());
        listeners.setPort(address.port());
        listener = listeners.createListener();
        BaseUser user = new BaseUser();
        user.setName(USER);
        user.setPassword(PASSWORD);
        user.setHomeDirectory(folder.toString());
        user.setAuthorities(List.of(new WritePermission()));
        ConnectionConfigFactory limits = new ConnectionConfigFactory();
        limits.setLoginFailureDelay(0);

        FtpServerFactory servers = new FtpServerFactory();
        servers.addListener("default", listener);
        servers.setConnectionConfig(limits.createConnectionConfig());
        servers.getUserManager().save(user);
        servers.setFtplets(new HashMap<>(Map.of("logins", new DefaultFtplet() {
            @Override
            public FtpletResult onLogin(FtpSession session, FtpRequest request) {
                logins.incrementAndGet();
                return FtpletResult.DEFAULT;
            }
        })));
        FtpServer server = servers.createServer();
        server.start();
        return server::stop;
    }

    @Override
    int sessions() {
        return listener.getActiveSessions().size();
    }

    @Override
    ConnectionFactory<FTPClient> factory(String password) {
        return FtpConnections.of(address, USER, password, "/");
    }

    @Override
    void work(FTPClient ftp) throws IOException {
        assertThat(ftp.storeFile("a.bin", new ByteArrayInputStream(CONTENT))).isTrue();
        assertThat(folder.resolve("a.bin")).hasBinaryContent(CONTENT);
        ByteArrayOutputStream read = new ByteArrayOutputStream();
        assertThat(ftp.retrieveFile("a.bin", read)).isTrue();
        assertThat(read.toByteArray()).isEqualTo(CONTENT);
    }

    @Override
    void beRefused() throws IOException {
        boolean found = pool.execute(ftp -> ftp.retrieveFile("missing", OutputStream.nullOutputStream()));
        assertThat(found).isFalse();
    }

    @Test
    void theNextBorrowerInheritsNoFolderModeOrPendingReply() throws IOException {
        Files.createDirectory(folder.resolve("elsewhere"));
        boolean moved =
                pool.execute(ftp -> ftp.changeWorkingDirectory("elsewhere") && ftp.setFileType(FTP.ASCII_FILE_TYPE));
        assertThat(moved).isTrue();
        pool.execute(ftp -> {
            work(ftp);
            try (InputStream unfinished = ftp.retrieveFileStream("a.bin")) {
                return unfinished.readAllBytes();
            }
        });
        assertThat(logins).hasValue(1);
        assertThat(pool.execute(FTPClient::printWorkingDirectory)).isEqualTo("/");
        assertThat(logins).hasValue(2);
    }
}
