/** The half of a queue pair that sends requests and completes them. */
@NullMarked
package io.roce4j.transport.internal.requester;

import org.jspecify.annotations.NullMarked;
