/** RPC-over-RDMA version 1, and NFS in it. */
@NullMarked
package io.roce4j.analyzer.internal.rpc;

import org.jspecify.annotations.NullMarked;
