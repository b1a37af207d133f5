/** What injected faults do to packets, on every kind of link. */
@NullMarked
package io.roce4j.transport.internal.fault;

import org.jspecify.annotations.NullMarked;
