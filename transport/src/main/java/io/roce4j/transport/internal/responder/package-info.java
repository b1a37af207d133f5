/** The half of a queue pair that executes the peer's requests. */
@NullMarked
package io.roce4j.transport.internal.responder;

import org.jspecify.annotations.NullMarked;
