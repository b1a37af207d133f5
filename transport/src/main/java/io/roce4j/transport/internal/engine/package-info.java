/** The core of a device: its lock, timers, scheduling and packet input and output. It has no socket, thread or clock. */
@NullMarked
package io.roce4j.transport.internal.engine;

import org.jspecify.annotations.NullMarked;
