package dev.connpool.recipes;

import dev.connpool.core.ClosingProxy;
import dev.connpool.core.ConnectionPool;
import dev.connpool.core.Lease;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.sshd.sftp.client.SftpClient;
import org.apache.sshd.sftp.client.SftpClient.DirEntry;
import org.springframework.integration.file.remote.session.Session;
import org.springframework.integration.file.remote.session.SessionFactory;
import org.springframework.integration.sftp.session.SftpSession;

/** Spring Integration's SFTP sessions from a pool, in place of its CachingSessionFactory. */
public record PooledSftpSessionFactory(ConnectionPool<SftpClient> pool) implements SessionFactory<DirEntry> {
    @Override
    public Session<DirEntry> getSession() {
        Lease<SftpClient> lease = pool.acquire();
        return new SftpSession(ClosingProxy.of(SftpClient.class, lease)) {
            private volatile boolean dirty;

            @Override
            public void dirty() {
                dirty = true; // The caller may go on using the session until it closes it.
            }

            @Override
            public void close() {
                if (dirty) {
                    lease.discard();
                }
                try {
                    getClientInstance().close(); // The proxy's close, which ends the lease.
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        };
    }
}
