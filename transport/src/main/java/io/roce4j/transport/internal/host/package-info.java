/** What {@code roce run} needs beyond the verbs, to keep a device's queues in another process. */
@NullMarked
package io.roce4j.transport.internal.host;

import org.jspecify.annotations.NullMarked;
