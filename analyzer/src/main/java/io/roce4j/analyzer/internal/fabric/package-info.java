/** Draws conclusions from all connections and pause frames together. */
@NullMarked
package io.roce4j.analyzer.internal.fabric;

import org.jspecify.annotations.NullMarked;
