/** Fresh launches that prove a set of rules: that it is obeyed, right, and faster. */
@NullMarked
package colltune.verify;

import org.jspecify.annotations.NullMarked;
