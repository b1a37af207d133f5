/** The hosts, QPs and times that a report is narrowed to. */
@NullMarked
package io.roce4j.analyzer.internal.scope;

import org.jspecify.annotations.NullMarked;
