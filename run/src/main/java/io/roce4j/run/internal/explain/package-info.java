/** What the device tells the programmer. */
@NullMarked
package io.roce4j.run.internal.explain;

import org.jspecify.annotations.NullMarked;
