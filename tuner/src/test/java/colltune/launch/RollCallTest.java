package colltune.launch;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.launch.RollCall.Answer;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class RollCallTest {
    private static List<String> hosts(int count) {
        return IntStream.range(0, count).mapToObj(i -> "h" + i).toList();
    }

    @Test
    void aFewLostAmongThousandsTakeFewStarts() {
        List<String> gone = List.of("h0", "h777", "h4095");
        AtomicInteger starts = new AtomicInteger();
        List<String> lost = RollCall.lost(hosts(4096), group -> {
            starts.incrementAndGet();
            return Collections.disjoint(group, gone) ? Answer.ALL_STARTED : Answer.FAILED;
        });
        assertThat(lost).isEqualTo(gone);
        assertThat(starts.get()).isLessThan(300);
    }

    @Test
    @Timeout(20)
    void sixtyFourHostsAreTriedAtOnce() {
        Phaser all = new Phaser(64);
        assertThat(RollCall.lost(hosts(64), group -> {
                    try {
                        all.awaitAdvanceInterruptibly(all.arrive());
                    } catch (InterruptedException e) {
                        throw new IllegalStateException(e);
                    }
                    return group.contains("h9") ? Answer.TIMED_OUT : Answer.ALL_STARTED;
                }))
                .containsExactly("h9");
    }

    @Test
    void oneFailureLosesNoHost() {
        AtomicBoolean first = new AtomicBoolean(true);
        assertThat(RollCall.lost(hosts(3), _ -> first.getAndSet(false) ? Answer.FAILED : Answer.ALL_STARTED))
                .isEmpty();
    }

    @Test
    void whenNoHostAnswersNoneIsLostAndTheSearchEnds() {
        AtomicInteger starts = new AtomicInteger();
        assertThat(RollCall.lost(hosts(4096), _ -> {
                    starts.incrementAndGet();
                    return Answer.TIMED_OUT;
                }))
                .isEmpty();
        assertThat(starts.get()).isLessThan(400);
    }
}
