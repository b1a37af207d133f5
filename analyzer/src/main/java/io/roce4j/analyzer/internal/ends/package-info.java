/** Compares captures from the two ends of a path. */
@NullMarked
package io.roce4j.analyzer.internal.ends;

import org.jspecify.annotations.NullMarked;
