/** What Linux offers and Java does not: descriptors, shared memory, and another process's memory. */
@NullMarked
package io.roce4j.run.internal.os;

import org.jspecify.annotations.NullMarked;
