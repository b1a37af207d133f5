/** Turns frames into {@link Packet} records. Decoding keeps no state, so any core can do it. */
@NullMarked
package io.roce4j.analyzer.internal.decode;

import org.jspecify.annotations.NullMarked;
