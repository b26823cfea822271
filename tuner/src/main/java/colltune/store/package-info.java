/** What colltune keeps on disk: run folders, the journal's files, the JSON records, locks and atomic writes. */
@NullMarked
package colltune.store;

import org.jspecify.annotations.NullMarked;
