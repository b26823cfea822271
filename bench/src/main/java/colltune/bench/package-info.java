/** The benchmarks behind docs/benchmarks.md. */
@NullMarked
package colltune.bench;

import org.jspecify.annotations.NullMarked;
