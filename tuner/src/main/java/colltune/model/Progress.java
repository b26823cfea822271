package colltune.model;

/**
 * Where long commands, such as {@code tune}, {@code nightly}, {@code compare} and {@code investigate}, say what they
 * are doing. The messages are for a person who watches the terminal or reads the job's log, and are no part of the
 * command's result.
 */
public interface Progress {
    Progress SILENT = new Progress() {
        @Override
        public void step(String activity) {}

        @Override
        public void note(String message) {}
    };

    /** Names the work that begins. */
    void step(String activity);

    /** Says something that the user should see even after the next step has begun. */
    void note(String message);
}
