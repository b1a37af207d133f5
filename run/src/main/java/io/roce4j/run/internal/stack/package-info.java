/** The stacks of a program's calls, and their functions, files and lines. */
@NullMarked
package io.roce4j.run.internal.stack;

import org.jspecify.annotations.NullMarked;
