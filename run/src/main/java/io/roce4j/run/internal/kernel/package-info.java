/** Puts the parts of the kernel's RDMA interface together. */
@NullMarked
package io.roce4j.run.internal.kernel;

import org.jspecify.annotations.NullMarked;
