package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.LARGE;
import static dev.connpool.fastdfs.Support.random;
import static dev.connpool.fastdfs.Support.utf8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.csource.common.NameValuePair;
import org.csource.fastdfs.ProtoCommon;
import org.csource.fastdfs.StorageClient1;
import org.junit.jupiter.api.Test;

class LibraryContractTest extends Contract {
    private static final NameValuePair[] OWNER = {new NameValuePair("owner", "x")};

    @Test
    void runsCodeWrittenForTheLibrary() throws Exception {
        Path local = Files.write(folder.resolve("in.bin"), random(LARGE));
        String id = files.execute(storage -> {
            String stored = storage.upload_file1(local.toString(), null, OWNER);
            assertThat(storage.download_file1(stored)).isEqualTo(random(LARGE));
            assertThat(storage.download_file1(stored, 1, 2)).hasSize(2);
            assertThat(storage.download_file1(stored, folder.resolve("out").toString()))
                    .isZero();
            assertThat(storage.get_metadata1(stored)[0].getValue()).isEqualTo("x");
            assertThat(storage.set_metadata1(stored, null, ProtoCommon.STORAGE_SET_METADATA_FLAG_OVERWRITE))
                    .isZero();
            assertThat(storage.get_metadata1(stored)).isNull();
            assertThat(storage.query_file_info1(stored).getFileSize()).isEqualTo(LARGE);
            assertThat(storage.upload_file1(stored, "_small", random(3), "bin", null))
                    .endsWith("_small.bin");

            ByteArrayOutputStream pieces = new ByteArrayOutputStream();
            storage.download_file1(stored, (size, data, count) -> {
                assertThat(size).isEqualTo(LARGE);
                pieces.write(data, 0, count);
                return 0;
            });
            assertThat(pieces.toByteArray()).isEqualTo(random(LARGE));
            return stored;
        });

        assertThat(FileId.parse(id).extension()).isEqualTo("bin");
        assertThat(Files.mismatch(local, folder.resolve("out"))).isEqualTo(-1);
    }

    @Test
    void changesAppenderFiles() throws Exception {
        byte[] content = files.execute(storage -> {
            String id = storage.upload_appender_file1(utf8("abc"), "log", null);
            assertThat(storage.append_file1(id, utf8("def"))).isZero();
            assertThat(storage.modify_file1(id, 0, utf8("X"))).isZero();
            assertThat(storage.truncate_file1(id, 5)).isZero();
            assertThat(storage.get_file_info1(id).getFileSize()).isEqualTo(5);
            return storage.download_file1(isVersion5() ? id : storage.regenerate_appender_filename1(id));
        });

        assertThat(content).asString().isEqualTo("Xbcde");
    }

    @Test
    void keepsTheLibrarysErrorCodesWithoutItsFaults() throws Exception {
        String missing = missingFile().toString();
        Path precious = Files.writeString(folder.resolve("precious"), "mine");
        byte[] next = files.execute(storage -> {
            assertThat(storage.download_file1(missing)).isNull();
            assertThat(storage.getErrorCode()).isEqualTo(ProtoCommon.ERR_NO_ENOENT);
            assertThat(storage.delete_file1(missing)).isEqualTo(ProtoCommon.ERR_NO_ENOENT);
            assertThat(storage.download_file1(missing, precious.toString())).isEqualTo(ProtoCommon.ERR_NO_ENOENT);
            assertThat(storage.delete_file1("group1/nonsense")).isEqualTo(ProtoCommon.ERR_NO_EINVAL);

            String halfSent = storage.upload_file1(
                    null,
                    1000,
                    out -> {
                        out.write(new byte[10]);
                        return 7;
                    },
                    "bin",
                    null);
            assertThat(halfSent).isNull();
            assertThat(storage.getErrorCode()).isEqualTo((byte) 7);
            return storage.download_file1(storage.upload_file1(random(1000), "bin", null));
        });

        assertThat(next).isEqualTo(random(1000));
        assertThat(precious).hasContent("mine");
    }

    @Test
    void answersAsTheLibraryDoes() throws Exception {
        files.execute(storage -> {
            String log = storage.upload_appender_file1(utf8("hello"), "log", null);
            String slave = storage.upload_file1(log, "_small", utf8("hello"), "png", null);
            if (!isVersion5()) {
                assertThat(storage.get_file_info1(log).getCrc32()).isEqualTo(0x3610a686);
                assertThat(storage.get_file_info1(slave).getCrc32()).isEqualTo(0x3610a686);
            }

            assertThat(storage.upload_file1(log, "_small", random(3), "png", null))
                    .isNull();
            assertThat(storage.getErrorCode()).isEqualTo((byte) 17);

            NameValuePair[] unset = {new NameValuePair("k", null)};
            assertThat(storage.set_metadata1(log, unset, ProtoCommon.STORAGE_SET_METADATA_FLAG_MERGE))
                    .isZero();
            assertThat(storage.get_metadata1(log)[0].getValue()).isEqualTo("null");
            return null;
        });
    }

    @Test
    void isLentOnlyForTheCallback() {
        StorageClient1 kept = files.execute(storage -> storage);

        assertThatThrownBy(() -> kept.upload_file1(random(1), "bin", null)).isInstanceOf(IllegalStateException.class);
    }
}
