/** The report as one HTML file that opens offline. See {@link io.roce4j.analyzer.html.HtmlReport}. */
@NullMarked
package io.roce4j.analyzer.html;

import org.jspecify.annotations.NullMarked;
