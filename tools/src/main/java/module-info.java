// The programs behind {@code roce agent}, {@code ping} and {@code perf}.
module io.roce4j.tools {
    requires transitive io.roce4j.transport;
    requires io.netty.common;

    exports io.roce4j.tools.agent;
    exports io.roce4j.tools.perf;
    exports io.roce4j.tools.ping;
}
