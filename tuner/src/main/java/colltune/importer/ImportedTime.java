package colltune.importer;

/**
 * A row that {@code import}, {@code compare} or {@code investigate} has read from a log or table, with the slowest
 * rank's time beside the row's time, which is usually the average over ranks. {@link BenchmarkImport#rows} chooses
 * between the two times once it has seen all files. The row's launch is at first numbered within its file.
 *
 * @param slowest the slowest rank's time, or NaN if the file does not give it
 * @param table counts the tables of a log that measure the same thing, from 1, so that they can be kept apart if their
 *     times differ. It is 0 if the table is taken as a plain repeat, or the row is not from a log
 */
record ImportedTime(Row row, double slowest, int table) {}
