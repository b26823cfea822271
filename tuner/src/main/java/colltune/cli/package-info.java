/**
 * The command line, built on Picocli. Each command parses its options, calls another package for the work, and prints
 * the result.
 */
@NullMarked
package colltune.cli;

import org.jspecify.annotations.NullMarked;
