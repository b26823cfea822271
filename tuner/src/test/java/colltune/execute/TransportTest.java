package colltune.execute;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The lines for TCP are what Open MPI 5.0.11 printed. Those for InfiniBand are made up in the same form. */
class TransportTest {
    private static Optional<String> devices(String pml, String line) {
        return Transport.from(
                        List.of("[h1:7742] select: component " + pml + " selected", line), new Placement(List.of()))
                .devices();
    }

    @ParameterizedTest
    @CsvSource({
        "tcp/eth0, tcp/eth0",
        "rc_mlx5/mlx5_0:1, mlx5",
        "dc_mlx5/mlx5_2:1 dc_mlx5/mlx5_3:1, mlx5",
        "tcp/ib0 ud_verbs/mlx4_0:2, mlx4+tcp/ib0"
    })
    void ucxNamesItsDevices(String lanes, String devices) {
        assertThat(devices(
                        "ucx",
                        "[1799051230.927496] [h1:7742 :0]      ucp_worker.c:1991 UCX  INFO    ucp_context_0 inter-node cfg#1 tag("
                                + lanes + ")"))
                .contains(devices);
    }

    @Test
    void libfabricNamesItsProvider() {
        assertThat(devices("cm", "[h2:08139] mtl_ofi_component.c:343: mtl:ofi:provider: tcp"))
                .contains("tcp");
    }
}
