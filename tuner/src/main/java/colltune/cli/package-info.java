/** Picocli commands: parse, call one thing, print. */
@NullMarked
package colltune.cli;

import org.jspecify.annotations.NullMarked;
