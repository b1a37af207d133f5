package io.roce4j.analyzer;

/** Writes a capture that raises a rule, or with one thing changed a near miss that does not. */
interface RuleCase {
    void write(Wire wire, boolean raise);
}
