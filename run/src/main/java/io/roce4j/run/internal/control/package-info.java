/** How {@code roce status}, {@code fault} and {@code exec} talk to a run. */
@NullMarked
package io.roce4j.run.internal.control;

import org.jspecify.annotations.NullMarked;
