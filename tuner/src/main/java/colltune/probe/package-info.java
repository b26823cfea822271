/** The only code that runs inside ranks, and the only code that touches MPI. Each rank is a fresh JVM, so this package avoids what is slow to start: lambdas, streams, regular expressions and pattern switches. */
@NullMarked
package colltune.probe;

import org.jspecify.annotations.NullMarked;
