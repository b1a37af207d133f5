/** The one binding of the C library, for the UDP link and for {@code roce run}. */
@NullMarked
package io.roce4j.transport.internal.os;

import org.jspecify.annotations.NullMarked;
