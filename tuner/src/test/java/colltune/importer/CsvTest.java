package colltune.importer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.model.Status;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class CsvTest {
    private static final String HEADER = "collective,ranks,bytes,algorithm,usec";
    private static final String ROW = "allreduce,8,4,ring,5";

    @TempDir
    Path folder;

    private static List<Row> read(Path file) throws IOException {
        List<Row> rows = new ArrayList<>();
        var _ = CsvReader.read(file, rows::add);
        return rows;
    }

    private List<Row> read(String text, Charset charset) throws IOException {
        return read(Files.writeString(folder.resolve("times.csv"), text, charset));
    }

    private List<Row> read(String... lines) throws IOException {
        return read(String.join("\n", lines), UTF_8);
    }

    private static List<Integer> launches(List<Row> rows) {
        return rows.stream().map(row -> row.measurement().launch()).toList();
    }

    @Test
    void withoutALaunchColumnEachRepeatOfAChoiceIsALaunchOfItsOwn() throws IOException {
        String once = "allreduce,8,4,0,5\nallreduce,8,4,ring,5\nallreduce,8,8,0,5\nallreduce,8,8,ring,5\n";
        assertThat(launches(read(HEADER, once, once))).containsExactly(0, 1, 0, 1, 2, 3, 2, 3);
    }

    @Test
    void rowsWithAndWithoutALaunchNeverShareOne() throws IOException {
        String other = "allreduce,8,4,0,5";
        assertThat(launches(read(
                        HEADER + ",launch",
                        ROW + ",1",
                        other,
                        other,
                        ROW + ",0",
                        other + ",0",
                        other + ",1",
                        ROW + ",3",
                        ROW + ",9")))
                .containsExactly(1, 0, 2, 3, 3, 1, 4, 9);
    }

    @ParameterizedTest
    @EnumSource(Status.class)
    void everyStatusIsReadAndWritten(Status status) throws IOException {
        String line = "allreduce,8,4,ring," + (status == Status.OK ? "2.5" : "") + ",,7,0,0,0,0,,," + status + ",max\n";
        Row row = read(Row.HEADER, line).getFirst();
        assertThat(row.measurement().status()).isEqualTo(status);
        assertThat(row.csv()).isEqualTo(line);
    }

    @Test
    void textStaysText() throws IOException {
        Row row = read(HEADER, ROW).getFirst();
        assertThat(new Row(row.measurement(), "=1+1", "", "@a").csv()).endsWith(",'=1+1,,ok,'@a\n");
        assertThat(new Row(row.measurement(), "a;=1", "", "max").csv()).endsWith(",\"a;=1\",,ok,max\n");
        Row awkward = new Row(row.measurement(), "btl=\"self,tcp\"\nb", "", "max");
        assertThat(read(Row.HEADER, awkward.csv())).containsExactly(awkward);
    }

    @Test
    void aQuotedColumnNameMayHoldTheSeparatorAndATitleNeedNotBeCsv() throws IOException {
        assertThat(read("\"Night's times", "\"host, rack\"," + HEADER, "a," + ROW))
                .isEqualTo(read(HEADER, ROW));
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
    void aByteOrderMarkNamesTheEncoding(String charset) throws IOException {
        assertThat(read("\ufeff" + HEADER + ",mca_set\n" + ROW + ",gr\u00fcn", Charset.forName(charset)))
                .extracting(Row::mcaSet)
                .containsExactly("gr\u00fcn");
    }

    @ParameterizedTest
    @ValueSource(strings = {"\n", "\r\n", "\r"})
    void messagesNameTheLine(String end) {
        String start = String.join(end, "title", HEADER, ROW, "", "");
        assertThatThrownBy(() -> read(start + "allreduce,8,4,ring,x")).hasMessageContaining("times.csv:5: 'x'");
        assertThatThrownBy(() -> read(start + "\0".repeat(200_000)))
                .hasMessageContaining("times.csv:5: the line is over the limit");
    }

    @Test
    @Timeout(20)
    void aPipeIsRead() throws IOException, InterruptedException {
        Path pipe = folder.resolve("pipe");
        assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor())
                .isZero();
        Process writer =
                new ProcessBuilder("sh", "-c", "echo \"$1\" > \"$0\"", pipe.toString(), HEADER + "\n" + ROW).start();
        assertThat(read(pipe)).isEqualTo(read(HEADER, ROW));
        assertThat(writer.waitFor()).isZero();
    }
}
