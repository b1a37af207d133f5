/** A key-value store whose clients read, lock and write the server's memory themselves. */
@NullMarked
package io.roce4j.samples.kv;

import org.jspecify.annotations.NullMarked;
