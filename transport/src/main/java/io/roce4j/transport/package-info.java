/** The verbs API of a soft-RoCE device. Start at {@link io.roce4j.transport.Device}. */
@NullMarked
package io.roce4j.transport;

import org.jspecify.annotations.NullMarked;
