/** What is measured and what was seen. Every other package of the program builds on these types. */
@NullMarked
package colltune.model;

import org.jspecify.annotations.NullMarked;
