/** The words, fields and numbers of the script language. */
@NullMarked
package io.roce4j.probe.internal.script;

import org.jspecify.annotations.NullMarked;
