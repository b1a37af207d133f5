// Conformance cases and a fuzzer for RoCE devices.
module io.roce4j.probe {
    requires transitive io.roce4j.transport;
    requires io.roce4j.tools;
    requires com.fasterxml.jackson.databind;
    requires io.netty.common;
    requires java.management;
    requires java.xml;

    exports io.roce4j.probe;
}
