/** The roce command: options and printing only. */
@NullMarked
package io.roce4j.cli;

import org.jspecify.annotations.NullMarked;
