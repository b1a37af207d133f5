/** The link over Linux UDP sockets, and the thread that drives it. */
@NullMarked
package io.roce4j.transport.internal.udp;

import org.jspecify.annotations.NullMarked;
