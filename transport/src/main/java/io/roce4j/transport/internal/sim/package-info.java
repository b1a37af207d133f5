/** The simulated network. */
@NullMarked
package io.roce4j.transport.internal.sim;

import org.jspecify.annotations.NullMarked;
