/**
 * Connects queue pairs by address and port, with the messages of Linux's RDMA-CM. Start at {@link
 * io.roce4j.transport.cm.ConnectionManager}.
 */
@NullMarked
package io.roce4j.transport.cm;

import org.jspecify.annotations.NullMarked;
