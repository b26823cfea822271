/** OSU, IMB and CSV files in; our CSV out. */
@NullMarked
package colltune.importer;

import org.jspecify.annotations.NullMarked;
