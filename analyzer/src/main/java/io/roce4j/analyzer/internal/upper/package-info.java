/** Follows the commands of any upper layer: order, reassembly, matching, timing and rules. */
@NullMarked
package io.roce4j.analyzer.internal.upper;

import org.jspecify.annotations.NullMarked;
