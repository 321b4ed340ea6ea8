package dev.connpool.ssdb;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.connpool.test.EmbeddedSsdb;
import java.util.Objects;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The base of the contract suite, which runs on the embedded server, and on a real one when SSDB_ADDRESS (and
 * SSDB_PASSWORD, if it has one) is set. Each test writes under a prefix of its own and removes what it wrote.
 */
@ParameterizedClass
@EnumSource(ContractServer.Kind.class)
abstract class ContractServer {
    enum Kind {
        EMBEDDED,
        REAL
    }

    @Parameter
    Kind kind;

    final String prefix = "connpool-" + UUID.randomUUID() + ":";
    String address;
    String password;
    SsdbClient ssdb;
    private EmbeddedSsdb embedded;

    @BeforeEach
    void connect() {
        if (kind == Kind.REAL) {
            address = System.getenv("SSDB_ADDRESS");
            password = Objects.requireNonNullElse(System.getenv("SSDB_PASSWORD"), "");
            assumeTrue(address != null, "SSDB_ADDRESS names no real server");
        } else {
            password = "a-password-of-at-least-32-characters";
            embedded = EmbeddedSsdb.open(password);
            address = embedded.address();
        }
        ssdb = SsdbClient.builder().address(address).password(password).build();
    }

    @AfterEach
    void cleanUp() {
        if (ssdb != null) {
            SsdbCommands<byte[], byte[]> binary = ssdb.binary();
            byte[] first = bytes(prefix);
            byte[] last = bytes(prefix.replace(':', ';'));
            binary.hlist(first, last).forEach(binary::hclear);
            binary.zlist(first, last).forEach(binary::zclear);
            binary.qlist(first, last).forEach(binary::qclear);
            binary.multiDel(binary.keys(first, last).stream().toList());
            ssdb.close();
        }
        if (embedded != null) {
            embedded.close();
        }
    }

    String key(String name) {
        return prefix + name;
    }

    /** One byte for each char. */
    static byte[] bytes(String latin1) {
        return latin1.getBytes(ISO_8859_1);
    }
}
