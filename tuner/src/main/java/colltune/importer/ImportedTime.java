package colltune.importer;

/**
 * An imported row with both its average and its slowest rank's time, until {@link BenchmarkImport#rows} has seen all
 * files and chooses between them. The row's launch is at first numbered within its file.
 *
 * @param slowest the slowest rank's time, or NaN if the file does not give it
 * @param table counts the tables of a log that measure the same thing, from 1, so that they can be kept apart if their
 *     times differ. It is 0 if the table is taken as a plain repeat, or the row is not from a log
 */
record ImportedTime(Row row, double slowest, int table) {}
