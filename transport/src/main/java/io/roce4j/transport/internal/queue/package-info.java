/** Completion and receive queues, and the context that the two halves of a queue pair share. */
@NullMarked
package io.roce4j.transport.internal.queue;

import org.jspecify.annotations.NullMarked;
