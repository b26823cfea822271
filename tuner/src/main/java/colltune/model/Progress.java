package colltune.model;

/** Where long commands say what they are doing. */
public interface Progress {
    Progress SILENT = new Progress() {
        @Override
        public void step(String activity, double done) {}

        @Override
        public void note(String message) {}
    };

    /** Names the work that begins, and the estimated share of the whole that is done. */
    void step(String activity, double done);

    void note(String message);

    /** Maps a part's own progress from 0 to 1 onto a stretch of this one. */
    default Progress part(double from, double to) {
        Progress whole = this;
        return new Progress() {
            @Override
            public void step(String activity, double done) {
                whole.step(activity, from + (to - from) * Math.clamp(done, 0, 1));
            }

            @Override
            public void note(String message) {
                whole.note(message);
            }
        };
    }
}
