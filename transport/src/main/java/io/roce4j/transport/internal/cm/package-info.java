/** The one connection manager, under both the Java API and {@code roce run}. It has no socket or clock and touches no queue pair, and it is used under the device's lock. */
@NullMarked
package io.roce4j.transport.internal.cm;

import org.jspecify.annotations.NullMarked;
