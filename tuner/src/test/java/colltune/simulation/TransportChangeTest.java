package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.algorithms.Datatype;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.site.Nightly;
import colltune.site.Site;
import colltune.store.Disk;
import colltune.store.Event;
import colltune.testing.Cli;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A night on another transport fails until the administrator accepts that one change. */
class TransportChangeTest {
    @TempDir
    Path site;

    private String version = "4.1.4";
    private String network = "0x101b";
    private String partition = "";

    private Nightly.Result night(String pml, String accepted) throws IOException {
        SimulatedCluster cluster = new SimulatedCluster(
                version, 1, 8, (_, choice) -> choice.algorithm() == 1 ? 50 : 100, Jitter.SLIGHT, 1);
        cluster.pml = pml;
        cluster.network = network;
        SimulatedRun run = new SimulatedRun(cluster, 6);
        run.grid = new Grid(512, 2 << 10, Datatype.INT);
        return Nightly.run(
                new Nightly.Options(site, partition, 3, 30, 1, accepted, false),
                _ -> {},
                _ -> cluster.machine(),
                (machine, nightly) -> nightly.tune(machine, run.settings(), Progress.SILENT));
    }

    @Test
    void aFallbackFailsEveryNightAndChangesNothing() throws IOException {
        night("ucx", "");
        for (String installed : new String[] {"4.1.4", "4.1.4", "5.0.11"}) {
            version = installed;
            assertThatThrownBy(() -> night("ob1", ""))
                    .hasMessageContainingAll("pml was 'ucx' and is now 'ob1'", "--accept-transport 1:ob1");
        }
        assertThat(site.resolve("colltune.prom")).content().containsPattern("last_run_success\\{.*} 0");
        assertThat(Site.read(site).history().getLast().reason()).contains("--accept-transport 1:ob1");
        assertThat(Disk.list(site.resolve("releases"))).hasSize(2);
        version = "4.1.4";
        assertThat(night("ucx", "").reason()).contains("nothing has changed");
    }

    @Test
    void anAcceptanceServesOneChangeOnce() throws IOException {
        night("ucx", "");
        assertThatThrownBy(() -> night("cm", "1:ob1")).hasMessageContaining("1:cm");
        Nightly.Result accepted = night("ob1", "1:ob1");
        assertThat(accepted.withdrawn()).singleElement().asString().contains("pml was 'ucx'");
        assertThat(accepted.decision()).isEqualTo(Event.Kind.PROMOTED);
        assertThat(night("ob1", "1:ob1").decision()).isEqualTo(Event.Kind.KEPT);

        Cli.offline("rollback --site %s --to 2", site).succeeded();
        assertThat(night("ucx", "1:ob1").withdrawn()).isEmpty();
        assertThatThrownBy(() -> night("ob1", "1:ob1")).hasMessageContaining("the transport has changed");
    }

    @Test
    void aLostAdapterFailsTheSiteThatHadItUntilItIsAccepted() throws IOException {
        partition = "cpu";
        night("ucx", "");
        partition = "gpu";
        Path gpu = Path.of(night("ucx", "").site());
        network = "no RDMA";
        assertThatThrownBy(() -> night("ob1", "1:ob1"))
                .hasMessageContainingAll(
                        "network was '0x101b' and is now 'no RDMA'", "--accept-transport 1:ob1,no-RDMA");
        assertThat(Disk.list(site.resolve("partitions"))).containsExactly(gpu);
        assertThat(gpu.resolve("colltune.prom")).content().containsPattern("last_run_success\\{.*} 0");

        assertThat(night("ob1", "1:ob1,no-RDMA").site()).endsWith("gpu-2");
        assertThat(night("ob1", "").site()).endsWith("gpu-2");
        assertThat(Site.read(gpu).currentId()).isEqualTo("00002");
    }

    @Test
    void aChangeThatIsAcceptedAgainAfterARollbackIsTunedAgain() throws IOException {
        night("ucx", "");
        night("ob1", "1:ob1");
        Cli.offline("rollback --site %s --to 2", site).succeeded();
        Nightly.Result again = night("ob1", "4:ob1");
        assertThat(again.run()).isNotEmpty();
        assertThat(again.reason()).contains("was rolled back");
        assertThat(night("ob1", "").run()).isEmpty();
    }

    @Test
    void aRollbackAcrossAnUpgradeIsTunedAgain() throws IOException {
        night("ob1", "");
        version = "5.0.11";
        night("ob1", "");
        for (int release : new int[] {2, 1}) {
            Cli.offline("rollback --site %s --to %s", site, release).succeeded();
            assertThat(night("ob1", "").run()).isNotEmpty();
        }
    }
}
