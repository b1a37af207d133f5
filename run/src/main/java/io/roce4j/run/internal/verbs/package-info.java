/** The kernel's side of libibverbs and its rxe provider, as in {@code ib_user_verbs.h} and {@code rdma_user_rxe.h}. */
@NullMarked
package io.roce4j.run.internal.verbs;

import org.jspecify.annotations.NullMarked;
