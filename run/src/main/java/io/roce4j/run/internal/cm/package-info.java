/** The kernel's side of librdmacm, as in {@code rdma_user_cm.h}. The program moves its own queue pairs. */
@NullMarked
package io.roce4j.run.internal.cm;

import org.jspecify.annotations.NullMarked;
