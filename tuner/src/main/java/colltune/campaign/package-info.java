/** What to measure next, within the budget. */
@NullMarked
package colltune.campaign;

import org.jspecify.annotations.NullMarked;
