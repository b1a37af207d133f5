/** Both roles of the protocol of rdma-core's {@code rping}. */
@NullMarked
package io.roce4j.tools.ping;

import org.jspecify.annotations.NullMarked;
