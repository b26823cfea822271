/** Pure decisions: a journal in; the next requests, rules or figures out. No clock, launch or file. */
@NullMarked
package colltune.decide;

import org.jspecify.annotations.NullMarked;
