package dev.connpool.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;

@SuppressWarnings({"UnusedMethod", "EffectivelyPrivate"}) // The methods are found by reflection.
class DefaultCloseTest {
    private final List<String> calls = new ArrayList<>();

    private static void closeByDefault(Object connection) throws Exception {
        ConnectionFactory<Object> factory = () -> connection;
        factory.close(connection);
    }

    @Test
    void callsTheOneMethodThatBestEndsTheConnection() throws Exception {
        closeByDefault(new Object() {
            public void disconnect() {
                calls.add("disconnect");
            }

            public void shutdown() {
                calls.add("not this");
            }
        });
        closeByDefault(new Object() {
            public boolean close() {
                return calls.add("close");
            }

            public void disconnect() {
                calls.add("not this");
            }
        });
        closeByDefault("nothing to close");
        assertThat(calls).containsExactly("disconnect", "close");
    }

    @Test
    void reachesAMethodOfAClassThatIsNotAccessibleThroughItsInterface() throws Exception {
        ExecutorService hiddenClass = Executors.newSingleThreadExecutor();
        closeByDefault(hiddenClass);
        assertThat(hiddenClass.isShutdown()).isTrue();
    }

    @Test
    void aFailureArrivesUnwrapped() {
        assertThatThrownBy(() -> closeByDefault(new Object() {
                    public void disconnect() throws IOException {
                        throw new IOException("gone");
                    }
                }))
                .isInstanceOf(IOException.class);
    }
}
