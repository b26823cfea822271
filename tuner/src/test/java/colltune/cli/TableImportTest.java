package colltune.cli;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.testing.Cli;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tables in the shapes that people publish, with made-up figures. A slash between blanks ends a line. */
class TableImportTest {
    @TempDir
    Path folder;

    private Result read(String name, String text, String options) throws IOException {
        return Cli.offline("import %s " + options, Files.writeString(folder.resolve(name), text.replace(" / ", "\n")));
    }

    private static List<String> rows(Result result) {
        return result.succeeded()
                .out()
                .lines()
                .skip(1)
                .map(line -> line.split(",", -1))
                .map(f -> String.join(" ", f[0], f[1], f[2], f[3], f[4], f[11]).strip())
                .toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            t.csv ~ Processes,Size,Algorithm,Latency(us) / 8,2048,6,1.5 ~ --collective bcast
            t.csv ~ My times;; / ;; / NP;Message Size (KB);Algo;Time [ms] / 8;2;Binomial Tree;0,0015 ~ --collective bcast
            t.csv ~ operation,nodes,ppn,msg_size,alg,time_s / MPI_Bcast,2,4,2K,algo6,1.5e-6 / osu_gatherv,2,4,2K,1,3 ~ --ranks 8
            bcast_binomial.csv ~ Processes,Size,Latency / 1,2048,0.1 / 8,0,0.2 / 8,2048,1.5 ~ --ranks 8
            bcast_algo6.csv ~ Processes,Latency / 8,1.5 ~ --size 2K
            bcast6_core.csv ~ Processes,Size,Latency / 8,2048,1.5 ~ --pattern {collective}{algorithm}_*.csv
            t.csv ~ size (bytes),iterations,min_time (seconds),max_time (seconds),avg_time (seconds) / 2048,99,1e-7,1.5e-6,1e-6 ~ --collective bcast --ranks 8 --algorithm 6
            t.csv ~ Procs,Bytes,Algo,Time\uff08us\uff09 / 8,2048,\u001b[1mbinomial\u001b[0m,\uff11.5 / 8,4096,6,#DIV/0! ~ --collective bcast
            t.md ~ | ranks | size | binomial (us) | / |---|---:|---| / | 8 | 2 KiB | 1.5 ± 0.1 | ~ --collective bcast
            t.txt ~ Cores  Message Size  Average Latency (us) / 8  2048  1.5 ~ --collective bcast --algorithm 6
            t.txt ~ # Size  Avg Latency(us) / 2048  1.50 ~ --collective bcast --ranks 8 --algorithm 6
            t.csv ~ bytes,8 procs / 2048,1500 ns ~ --collective bcast --algorithm 6
            t.csv ~ ranks,algorithm,2KB / 8,binomial,1.5 ~ --collective bcast
            t.csv ~ Kerne,Menge,Dauer / 8,2048,0.0015 ~ --collective bcast --algorithm 6 --columns ranks=Kerne,bytes=menge,msec=Dauer
            t.csv ~ 8,2048,1.5 / 8,4096, ~ --collective bcast --algorithm 6 --columns ranks=1,bytes=2,usec=3
            """)
    void eachShapeGivesTheSameRow(String name, String text, String options) throws IOException {
        assertThat(rows(read(name, text, options))).containsExactly("bcast 8 2048 binomial 1.5");
    }

    @Test
    void detailOutHasNumbersGapsAndAnUnnamedLastColumn() throws IOException {
        Files.createDirectory(folder.resolve("reduce_scatter"));
        Result result = read(
                "reduce_scatter/detail.out",
                "#Nnodes  Message_size 0  1  3 / 4  64  9.00(0.10)  No data  7.00  9.00(0.10)",
                "");
        assertThat(rows(result)).containsExactly("reduce_scatter 4 16 default 9", "reduce_scatter 4 16 ring 7");
        assertThat(result.err()).contains("left out 1 row with no time");
    }

    @Test
    void rowsWithNoTimeAreCountedByImportAndByFit() throws IOException {
        String text = "collective,ranks,bytes,algorithm,usec / bcast,4,8,0,2 / bcast,4,16,0, / bcast,4,32,0,NA";
        Result result = read("t.csv", text, "");
        assertThat(rows(result)).containsExactly("bcast 4 8 default 2");
        assertThat(result.err()).contains("left out 2 rows with no time");
        assertThat(Cli.offline("fit %s --target 4.1.4 --out %s", folder.resolve("t.csv"), folder.resolve("run"))
                        .succeeded()
                        .out())
                .contains("Left out 2 rows");
    }

    @Test
    void rowsThatDifferInAnotherColumnAreKeptApart() throws IOException {
        String text =
                "Algorithm,Allocation,Processes,Date,Avg Latency(us) / tuned,node,4,May 1,2.5 / tuned,core,4,May 2,1.5";
        assertThat(rows(read("barrier.csv", text, "")))
                .containsExactly("barrier 4 0 default 2.5 Allocation=node", "barrier 4 0 default 1.5 Allocation=core");
        assertThat(rows(read("barrier.csv", text, "--columns ignore=Allocation")))
                .containsExactly("barrier 4 0 default 2.5", "barrier 4 0 default 1.5");
    }

    @Test
    void ourOwnCsvPassesUnchanged() throws IOException {
        String text = "ranks,bytes,algorithm,usec,ppn,radix,status,statistic,collective,mca_set / "
                + "8,64,knomial,2.5,4,8,ok,max,bcast,pml=ucx / 8,128,knomial,,4,8,hung,max,bcast,pml=ucx";
        String once = read("t.csv", text, "").succeeded().out();
        assertThat(once).contains("bcast,8,64,knomial,2.5,4,0,0,0,8,0,pml=ucx,,ok,max", ",hung,");
        assertThat(read("t.csv", once, "").out()).isEqualTo(once);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            Kerne,Menge,Dauer / 8,2048,1.5 ~ Its columns are: Kerne, Menge, Dauer. Say which is which by name or number, as in --columns
            procs,size,mean,median / 8,2048,1.5,1.4 ~ several columns of times
            procs,count,time_us / 8,2048,1.5 ~ no clear column of sizes
            nodes,size,time_us / 8,2048,1.5 ~ no --ranks or --ppn
            procs,size,time_us / 8,2048,1.5 ~ Give --algorithm
            procs,size,algo,time_us / 8,2048,fastest,1.5 ~ bcast has no algorithm 'fastest'
            procs size chain binomial / 8 16 1.5 2.5 / 8 32 1.5 ~ t.csv:3: the row has 3 cells
            """)
    void whatIsNotClearIsAskedFor(String text, String cause) throws IOException {
        read("t.csv", text, "--collective bcast").failed(2, cause);
    }
}
