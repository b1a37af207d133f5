// A soft-RoCE device with a verbs API, over UDP or a simulated network.
module io.roce4j.transport {
    requires transitive io.roce4j.codec;
    requires com.sun.jna;
    requires io.netty.common;

    exports io.roce4j.transport;
    exports io.roce4j.transport.cm;
}
