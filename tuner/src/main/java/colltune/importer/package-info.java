/**
 * Reads times from files: logs of the OSU and Intel MPI benchmarks, users' tables, and colltune's own CSV, whose lines
 * it also writes. Start at {@link colltune.importer.BenchmarkImport} or {@link colltune.importer.Pool}. The package
 * also reads Slurm's accounting.
 */
@NullMarked
package colltune.importer;

import org.jspecify.annotations.NullMarked;
