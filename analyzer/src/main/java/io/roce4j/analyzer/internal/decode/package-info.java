/** The stage that needs no state: a frame's fields, its ICRC, and the rules about one packet. */
@NullMarked
package io.roce4j.analyzer.internal.decode;

import org.jspecify.annotations.NullMarked;
