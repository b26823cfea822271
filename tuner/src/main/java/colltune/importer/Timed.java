package colltune.importer;

/**
 * An imported row, while it is still open which of its times counts. Its launch is numbered within its file.
 *
 * @param slowest the slowest rank's time, or NaN if the file does not give it
 */
record Timed(Row row, double slowest) {}
