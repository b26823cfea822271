package colltune.model;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SeriesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            allreduce, 8 ranks             | 8 ranks
            allreduce, 8 ranks, 2 per host | 8 ranks, 2 per host
            allreduce, 3 ranks, 8 per host | 3 ranks on one host
            """)
    void theStoredTextKeepsItsFormWhateverTheShapeIsCalled(String stored, String shape) {
        assertThat(Series.parse(stored)).hasToString(stored);
        assertThat(Series.parse(stored).shape()).hasToString(shape);
    }
}
