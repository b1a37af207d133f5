/**
 * Takes frames apart into fields with tshark's names, and filters and prints them. Start at {@link
 * io.roce4j.analyzer.dissect.Dissector}.
 */
@NullMarked
package io.roce4j.analyzer.dissect;

import org.jspecify.annotations.NullMarked;
