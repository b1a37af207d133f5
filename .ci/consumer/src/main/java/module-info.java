module example {
    requires io.roce4j.analyzer;
    requires io.roce4j.probe;
    requires io.roce4j.tools;
}
