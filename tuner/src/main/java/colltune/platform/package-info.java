/**
 * What a command learns before it measures: the Open MPI installation and its hosts, the rules that jobs already get,
 * and whether the quick checks pass.
 */
@NullMarked
package colltune.platform;

import org.jspecify.annotations.NullMarked;
