package dev.connpool.recipes;

import dev.connpool.core.ResettingConnectionFactory;
import dev.connpool.core.ServerAddress;
import java.io.IOException;
import java.time.Duration;
import javax.security.auth.login.FailedLoginException;
import org.apache.commons.net.ftp.FTP;
import org.apache.commons.net.ftp.FTPClient;
import org.apache.commons.net.ftp.FTPReply;

/** FTP sessions on Apache Commons Net, each lent in binary mode and in one folder, whose path is absolute. */
public final class FtpConnections implements ResettingConnectionFactory<FTPClient> {
    private static final int TIMEOUT_MILLIS = 10_000;

    private final ServerAddress address;
    private final String user;
    private final String password;
    private final String folder;

    public FtpConnections(ServerAddress address, String user, String password, String folder) {
        this.address = address;
        this.user = user;
        this.password = password;
        this.folder = folder;
    }

    @Override
    public FTPClient open() throws IOException, FailedLoginException {
        FTPClient ftp = new FTPClient();
        ftp.setConnectTimeout(TIMEOUT_MILLIS);
        ftp.setDefaultTimeout(TIMEOUT_MILLIS);
        ftp.setDataTimeout(Duration.ofMillis(TIMEOUT_MILLIS));
        try {
            ftp.connect(address.host(), address.port());
            if (!ftp.login(user, password) && ftp.getReplyCode() == FTPReply.NOT_LOGGED_IN) {
                throw new FailedLoginException(ftp.getReplyString().strip());
            }
            reset(ftp);
            return ftp;
        } catch (IOException | FailedLoginException e) {
            ftp.disconnect();
            throw e;
        }
    }

    @Override
    public boolean isPermanent(Throwable failure) {
        return failure instanceof FailedLoginException;
    }

    @Override
    public boolean isAlive(FTPClient ftp) throws IOException {
        return ftp.sendNoOp();
    }

    /** After a transfer with no completePendingCommand(), its last reply would answer the next borrower's command. */
    @Override
    public void reset(FTPClient ftp) throws IOException {
        ftp.enterLocalPassiveMode();
        if (FTPReply.isPositivePreliminary(ftp.getReplyCode())
                || !ftp.setFileType(FTP.BINARY_FILE_TYPE)
                || !ftp.changeWorkingDirectory(folder)) {
            throw new IOException(
                    "The session is not ready: " + ftp.getReplyString().strip());
        }
    }

    @Override
    public String server() {
        return address.toString();
    }
}
