package dev.connpool.readme;

import dev.connpool.fastdfs.FastDfsClient;
import org.springframework.stereotype.Service;

@Service
record Photos(FastDfsClient files) {
    String save(byte[] jpeg) {
        return files.upload(jpeg, "jpg").toString();
    }
}
