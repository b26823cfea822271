package colltune.report;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.store.JobProfile;
import colltune.store.Json;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProfileTextTest {
    private static JobProfile.Calls calls(String collective, double seconds, double waiting, boolean tunable) {
        return new JobProfile.Calls(
                collective,
                4,
                1,
                4,
                1,
                8,
                8,
                8,
                1,
                seconds,
                waiting,
                tunable,
                List.of(),
                List.of(),
                false,
                false,
                true);
    }

    private static JobProfile job(JobProfile.Calls... calls) {
        return new JobProfile(Json.FORMAT, 100, 4, 1, 4, List.of(), 0, List.of(calls));
    }

    @Test
    void theThreePartsAddUpToTheTimeInCollectives() {
        assertThat(ProfileText.of(job(calls("gatherv", 30, 20, false), calls("iallreduce", 20, 5, true))))
                .containsSubsequence(
                        "(50%) in collectives", "late ranks took", "(25%)", "gatherv", "(10%)", "That leaves", "(15%)");
    }

    @Test
    void underTwoPercentNoCommandIsOffered() {
        JobProfile little = job(calls("allreduce", 30, 28.1, true));
        assertThat(ProfileText.of(little)).contains("tuning will not help");
        assertThat(ProfilePage.html(Path.of("job.json"), little))
                .contains("tuning will not help")
                .doesNotContain("tune --profile");
        assertThat(ProfilePage.html(Path.of("job.json"), job(calls("allreduce", 30, 27.9, true))))
                .contains("tune --profile")
                .doesNotContain("will not help");
    }
}
