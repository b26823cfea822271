package colltune.model;

/** Where long commands say what they are doing. */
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
