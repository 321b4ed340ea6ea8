package dev.connpool.fastdfs.internal.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.connpool.core.CallObserver;
import dev.connpool.fastdfs.FastDfsException;
import dev.connpool.fastdfs.FileId;
import dev.connpool.fastdfs.internal.protocol.OperationContext;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class FileLocksTest {
    private static final FileId FILE = FileId.parse("group1/M00/00/00/fwAAAWVd7l2AcQd1AAAABTYQpoY123.jpg");

    private final FileLocks locks = new FileLocks(Duration.ofMillis(10));
    private final OperationContext call = new OperationContext("append", FILE, CallObserver.Call.NONE);

    @Test
    void aChangeThatHangsHoldsUpOnlyItsOwnFileAndOnlyForATime() {
        locks.holding(call, FILE, () -> {
            assertThat(changeOnAnotherThread(FILE.slave("_s", "jpg"))).isTrue();
            assertThatThrownBy(() -> changeOnAnotherThread(FILE))
                    .hasCauseInstanceOf(FastDfsException.Unavailable.class);
            return true;
        });
        assertThat(changeOnAnotherThread(FILE)).isTrue();
    }

    private boolean changeOnAnotherThread(FileId id) {
        return CompletableFuture.supplyAsync(() -> locks.holding(call, id, () -> true))
                .join();
    }
}
