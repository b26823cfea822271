package colltune.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"0-7 | 4", "0-1,4-5 | 2", "2,7 | 2"})
    void theThreadsOfOneCoreCountOnce(String threads, int cores, @TempDir Path sysfs) throws IOException {
        for (int thread = 0; thread < 8; thread++) {
            Path topology = Files.createDirectories(sysfs.resolve("devices/system/cpu/cpu" + thread + "/topology"));
            Files.writeString(topology.resolve("thread_siblings_list"), thread % 4 + "," + (thread % 4 + 4) + "\n");
        }
        assertThat(Host.cores(threads, sysfs.toString()).cardinality()).isEqualTo(cores);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            processor\t: 0;model name\t: Some CPU @ 2.40GHz;;model name\t: Other   | Some CPU @ 2.40GHz
            processor\t: 0;CPU implementer\t: 0x41;CPU variant\t: 0x3;CPU part\t: 0xd0c | 0x41 0xd0c
            processor\t: 0;CPU implementer\t: 0x46;CPU variant\t: 0x1;CPU part\t: 0x001 | 0x46 0x001
            """)
    void processorsOfAarch64DifferToo(String lines, String name, @TempDir Path folder) throws IOException {
        assertThat(Host.processor(Files.writeString(folder.resolve("cpuinfo"), lines.replace(';', '\n'))
                        .toString()))
                .isEqualTo(name);
    }
}
