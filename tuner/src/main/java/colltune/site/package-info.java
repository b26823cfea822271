/**
 * Nightly tuning. A site is the folder that holds a cluster's releases of rules, its history and its runs. Each night
 * checks the deployed rules, tunes what is due, and publishes a new release if rules win or lose.
 */
@NullMarked
package colltune.site;

import org.jspecify.annotations.NullMarked;
