// Conformance cases and a fuzzer for RoCE devices. It is open because Jackson reads and makes its records.
open module io.roce4j.probe {
    requires transitive io.roce4j.transport;
    requires com.fasterxml.jackson.databind;
    requires io.netty.common;
    requires java.management;
    requires java.xml;

    exports io.roce4j.probe;
}
