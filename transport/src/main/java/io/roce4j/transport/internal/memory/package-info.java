/** Regions, windows and the checks of their keys. */
@NullMarked
package io.roce4j.transport.internal.memory;

import org.jspecify.annotations.NullMarked;
