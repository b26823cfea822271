/**
 * Turns results into terminal text and HTML pages. A class named ...Text holds wording, which the terminal and a page
 * often share. A class named ...Page holds the data for one template in {@code src/main/jte}.
 */
@NullMarked
package colltune.report;

import org.jspecify.annotations.NullMarked;
