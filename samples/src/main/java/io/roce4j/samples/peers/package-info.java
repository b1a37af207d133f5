/** Programs that talk to another machine: to each other, or to the examples of rdma-core. Run them with samples/run. */
@NullMarked
package io.roce4j.samples.peers;

import org.jspecify.annotations.NullMarked;
