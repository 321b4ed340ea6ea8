package dev.connpool.recipes;

import dev.connpool.core.ConnectionFactory;
import dev.connpool.core.ServerAddress;
import java.io.IOException;
import java.time.Duration;
import javax.security.auth.login.FailedLoginException;
import org.apache.commons.net.ftp.FTPClient;
import org.apache.commons.net.ftp.FTPReply;

/** FTP sessions on Apache Commons Net. */
public final class FtpConnections {
    private FtpConnections() {}

    /** Each session is lent in binary mode and in {@code folder}, whose path is absolute. */
    public static ConnectionFactory<FTPClient> of(ServerAddress server, String user, String password, String folder) {
        return ConnectionFactory.builder(FTPClient::new, ftp -> {
                    ftp.setConnectTimeout(10_000);
                    ftp.setDefaultTimeout(10_000);
                    ftp.setDataTimeout(Duration.ofSeconds(10));
                    ftp.connect(server.host(), server.port());
                    if (!ftp.login(user, password) && ftp.getReplyCode() == FTPReply.NOT_LOGGED_IN) {
                        throw new FailedLoginException(ftp.getReplyString().strip());
                    }
                    return ftp;
                })
                .isPermanent(FailedLoginException.class::isInstance)
                .isAlive(FTPClient::sendNoOp)
                .reset(ftp -> {
                    ftp.enterLocalPassiveMode();
                    // With no completePendingCommand(), a transfer's last reply would go to the next borrower.
                    if (FTPReply.isPositivePreliminary(ftp.getReplyCode())
                            || !ftp.setFileType(FTPClient.BINARY_FILE_TYPE)
                            || !ftp.changeWorkingDirectory(folder)) {
                        throw new IOException("Not ready: " + ftp.getReplyString());
                    }
                })
                .server(server)
                .build();
    }
}
