// RoCE headers, the ICRC, CM messages and capture files.
module io.roce4j.codec {
    requires transitive io.netty.buffer;
    requires transitive org.jspecify;
    requires io.netty.common;
    requires com.github.luben.zstd_jni;

    exports io.roce4j.codec;
    exports io.roce4j.codec.capture;
    exports io.roce4j.codec.cm;
}
