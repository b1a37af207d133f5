/** Drives the rxe lab from Java: guests, programs, captures, lost packets, and the scenarios of the sample captures. */
@NullMarked
package io.roce4j.lab;

import org.jspecify.annotations.NullMarked;
