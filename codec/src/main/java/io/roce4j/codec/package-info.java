/** RoCE packets: the opcode table, views that read, builders that write, and the ICRC. */
@NullMarked
package io.roce4j.codec;

import org.jspecify.annotations.NullMarked;
