/** The rule table, and the files that carry it: rules files and MCA parameter sets, read, checked and written. */
@NullMarked
package colltune.rules;

import org.jspecify.annotations.NullMarked;
