package colltune.importer;

/**
 * An imported row, while it is still open which of its times counts. Its launch is numbered within its file.
 *
 * @param slowest the slowest rank's time, or NaN if the file does not give it
 * @param table its table's number in a log, if nothing shows that this repeats the other tables; otherwise 0
 */
record Timed(Row row, double slowest, int table) {}
