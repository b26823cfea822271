/** Turns requests into launches: the time that each gets, retries, and who is to blame for a fault. */
@NullMarked
package colltune.execute;

import org.jspecify.annotations.NullMarked;
