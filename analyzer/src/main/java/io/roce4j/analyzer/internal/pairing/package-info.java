/** Sorts packets into flows, decides which two flows are one connection and when its life ends, and picks its shard. */
@NullMarked
package io.roce4j.analyzer.internal.pairing;

import org.jspecify.annotations.NullMarked;
