/** The device, its protection domains and queue pairs, and the way of a packet to its queue pair. */
@NullMarked
package io.roce4j.transport.internal.verbs;

import org.jspecify.annotations.NullMarked;
