/**
 * Connection management messages on QP 1, and the address header and service IDs that RDMA-CM puts in them.
 *
 * <p>{@link io.roce4j.codec.cm.CmField} is the one table of layouts; {@link io.roce4j.codec.cm.CmMessage} reads and
 * writes through it.
 */
@NullMarked
package io.roce4j.codec.cm;

import org.jspecify.annotations.NullMarked;
