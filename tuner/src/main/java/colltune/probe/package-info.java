/**
 * The program that runs inside ranks, and the only code that touches MPI. The controller, which is the colltune process
 * that the user started, sends a {@link colltune.probe.Plan}, and the ranks answer with {@link colltune.probe.Report}s.
 *
 * <p>Each rank is a fresh JVM, so the code that every rank runs avoids what is slow to start: lambdas, streams, regular
 * expressions and pattern switches.
 */
@NullMarked
package colltune.probe;

import org.jspecify.annotations.NullMarked;
