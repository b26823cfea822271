/** Terminal tables and HTML pages. */
@NullMarked
package colltune.report;

import org.jspecify.annotations.NullMarked;
