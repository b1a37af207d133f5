/** NVMe over Fabrics on RDMA. */
@NullMarked
package io.roce4j.analyzer.internal.nvme;

import org.jspecify.annotations.NullMarked;
