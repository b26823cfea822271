package colltune.application;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import colltune.report.ProfileText;
import colltune.store.JobProfile;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class TallyTest {
    private static final long MS = 1_000_000;

    /** A rank of two, on a host of its own, that was in one call from and to these milliseconds. */
    private static RankFile rank(int rank, long begin, long end, long missed, RankFile.Trait... traits) {
        return new RankFile(
                "job",
                "host" + rank,
                2,
                rank,
                missed,
                List.of(new RankFile.Row(
                        "Allreduce",
                        1,
                        8,
                        2,
                        false,
                        1,
                        (end - begin) * MS,
                        8,
                        8,
                        8,
                        0,
                        Set.of(traits),
                        List.of(new RankFile.Stay(begin * MS, end * MS)))));
    }

    private static JobProfile profile(RankFile... files) {
        Tally tally = new Tally();
        List.of(files).forEach(tally::add);
        return tally.profile(1);
    }

    @Test
    void waitingEndsWhenTheLastRankArrives() {
        JobProfile.Calls calls =
                profile(rank(0, 0, 110, 0), rank(1, 100, 104, 0)).calls().getFirst();
        assertThat(calls.count()).isEqualTo(1);
        assertThat(calls.seconds()).isCloseTo(0.057, within(1e-9));
        assertThat(calls.waitingSeconds()).isCloseTo(0.050, within(1e-9));
    }

    @Test
    void withClocksThatDisagreeTheQuickestRankShowsTheWork() {
        assertThat(profile(rank(0, 0, 110, 0), rank(1, 9100, 9104, 0))
                        .calls()
                        .getFirst()
                        .waitingSeconds())
                .isCloseTo(0.053, within(1e-9));
    }

    @Test
    void oneRankOrAFullTableBreaksACondition() {
        assertThat(profile(rank(0, 0, 1, 0, RankFile.Trait.BUILT_IN), rank(1, 0, 1, 0, RankFile.Trait.SHIFTED))
                        .conditionsMet())
                .containsExactly("uniform-calls");
        JobProfile full = profile(rank(0, 0, 1, 0), rank(1, 0, 1, 2 * MS));
        assertThat(full.conditionsMet()).isEmpty();
        assertThat(ProfileText.of(full)).contains("table was full, so calls that took 1.00 ms");
    }

    @Test
    void aRankWithoutAFileIsNamed() {
        Tally tally = new Tally();
        tally.add(rank(0, 0, 1, 0));
        assertThat(tally.missing()).contains("1 of 2 ranks (the first is rank 1)");
    }
}
