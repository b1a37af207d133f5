/** Conformance cases of your own. */
@NullMarked
package io.roce4j.samples.probe;

import org.jspecify.annotations.NullMarked;
