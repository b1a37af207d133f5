// RoCE headers, the ICRC, CM messages and capture files.
module io.roce4j.codec {
    requires transitive io.netty.buffer;
    requires transitive org.jspecify;
    requires io.netty.common;
    requires jdk.unsupported; // for the embedded zstd decoder

    exports io.roce4j.codec;
    exports io.roce4j.codec.capture;
    exports io.roce4j.codec.cm;
}
