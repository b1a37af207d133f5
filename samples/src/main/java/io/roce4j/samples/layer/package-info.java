/** An upper layer for the analyzer, as a user would write one. */
@NullMarked
package io.roce4j.samples.layer;

import org.jspecify.annotations.NullMarked;
