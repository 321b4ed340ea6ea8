package dev.connpool.benchmarks.operator;

/** What calls are counted by. */
enum Operation {
    UPLOAD("upload with metadata"),
    UPLOAD_THUMBNAIL("upload a thumbnail"),
    DOWNLOAD("download"),
    DOWNLOAD_THUMBNAIL("download a thumbnail"),
    METADATA("metadata"),
    EXISTS("exists"),
    EXISTS_DELETED("exists, of a deleted file"),
    DELETE("delete"),
    DELETE_THUMBNAIL("delete a thumbnail"),

    /** No client can know the answer: the source may have a file that it has not passed on. */
    EXISTS_DELETED_SOURCE_DOWN("exists, of a deleted file whose source is down");

    final String label;

    Operation(String label) {
        this.label = label;
    }
}
