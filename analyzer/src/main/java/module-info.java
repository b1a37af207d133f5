// Checks and dissects RoCE captures. It is open because Jackson reads its records.
open module io.roce4j.analyzer {
    requires transitive io.roce4j.codec;
    requires com.fasterxml.jackson.databind;
    requires io.netty.common;
    requires java.logging; // for the embedded Mustache
    requires java.management;

    exports io.roce4j.analyzer;
    exports io.roce4j.analyzer.compare;
    exports io.roce4j.analyzer.dissect;
    exports io.roce4j.analyzer.html;
    exports io.roce4j.analyzer.upper;
}
