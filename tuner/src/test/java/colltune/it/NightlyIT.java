package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.rules.Shell;
import colltune.site.Site;
import colltune.store.Disk;
import colltune.store.Event;
import colltune.store.Json;
import colltune.store.StoredRules;
import colltune.testing.Cli;
import colltune.testing.Modules;
import colltune.testing.Mpi;
import colltune.testing.Result;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The site service on one machine. A delay in one algorithm makes the right decision certain. */
@Tag("timing")
class NightlyIT {
    private static final String SLOW_DEFAULT =
            "recursivedoubling=slow,nonoverlapping=slow,redscat_allgather=slow,ring=slow";

    @TempDir
    Path folder;

    private Path site() {
        return folder.resolve("the site's $HOME [1]");
    }

    private List<String> night(String faults) throws IOException {
        return Cli.words(
                "nightly --json --site %s --ranks 2 --sizes 16:256 --keep 2 --retune-after 1 %s %s",
                site(), Mpi.V4.local(), Mpi.faulty(faults));
    }

    private JsonNode run(List<String> words) throws IOException {
        return Cli.run("%s", words).succeeded().json();
    }

    private Path current() throws IOException {
        return site().resolve("current").toRealPath();
    }

    private List<String> events() throws IOException {
        return Cli.offline("history --json --site %s", site())
                .succeeded()
                .json()
                .get("events")
                .findValuesAsText("kind");
    }

    private static RuleTable table(Path set) throws IOException {
        return RulesFile.read(set.resolve("tuned.rules"), Mpi.V4.version()).table();
    }

    private static int rules(Path release) throws IOException {
        return table(release).ruleCount();
    }

    @Test
    @Tag("alone")
    void promotesKeepsRollsBackAndWithdraws() throws IOException {
        assertThat(run(night(SLOW_DEFAULT)).get("decision").asText()).isEqualTo("promoted");
        Path promoted = current();
        String contents = Cli.exec("sh -c 'cd \"$0\" && find . -type f | sort | xargs cksum' %s", promoted)
                .out();
        assertThat(run(night(SLOW_DEFAULT)).get("decision").asText()).isEqualTo("kept");

        Cli.offline("rollback --site %s", site()).succeeded();
        assertThat(rules(current())).isZero();
        assertThat(run(night(SLOW_DEFAULT)).get("reason").asText()).contains("was rolled back");
        Cli.offline("rollback --site %s --to 2", site()).succeeded();
        assertThat(current()).isEqualTo(promoted);

        Cli.run("%s --mca btl nonesuch", night(SLOW_DEFAULT)).failed(3, "nonesuch");
        assertThat(current()).isEqualTo(promoted);
        assertThat(Files.readString(site().resolve("colltune.prom")))
                .containsPattern("colltune_last_run_success\\{site=\".*\"} 0");

        JsonNode turned = run(night(SLOW_DEFAULT.replace("recursivedoubling", "basic_linear")));
        assertThat(turned.get("withdrawn").toString()).contains("basic_linear", "loses to the default");
        assertThat(turned.get("drift").toString()).contains("faster than on earlier nights");
        assertThat(rules(current())).isZero();

        assertThat(events())
                .containsExactly(
                        "promoted", "kept", "rolled_back", "kept", "rolled_back", "failed", "withdrawn", "kept");
        assertThat(Cli.exec("sh -c 'cd \"$0\" && find . -type f | sort | xargs cksum' %s", promoted)
                        .out())
                .isEqualTo(contents);
        assertThat(Disk.list(site().resolve("runs")))
                .extracting(run -> run.getFileName().toString().substring(0, 5))
                .containsExactly("00001", "00003", "00004");

        Path event = site().resolve("history/00001.json");
        Files.writeString(event, Files.readString(event).replace("\"format\" : 2", "\"format\" : 9"));
        Cli.run("%s", night(SLOW_DEFAULT)).failed(2, "newer");
    }

    @Test
    void anAcceptedTransportOrAnotherVersionVoidsTheRules() throws IOException {
        run(night(SLOW_DEFAULT));
        List<String> tcp = Cli.words("%s --mca btl self,tcp --mca btl_tcp_if_include lo", night(SLOW_DEFAULT));
        Cli.run("%s", tcp).failed(3, "--accept-transport 1:ob1,tcp");
        JsonNode overTcp = run(Cli.words("%s --accept-transport 1:ob1,tcp", tcp));
        assertThat(overTcp.get("withdrawn").toString()).contains("btl within a host was 'vader' and is now 'tcp'");
        assertThat(events()).containsExactly("promoted", "failed", "withdrawn", "promoted");
        Path overVader = site().resolve("releases/00002").toRealPath();
        assertThat(Cli.offline("rollback --site %s", site()).succeeded().err()).isEmpty();
        assertThat(rules(current())).isZero();
        assertThat(current().resolve("commutative/env.sh")).exists();
        assertThat(Cli.offline("rollback --site %s", site()).succeeded().err()).contains("another installation");
        assertThat(current()).isEqualTo(overVader);

        JsonNode onFive = run(Cli.words("nightly --json --site %s --ranks 2 --sizes 16:32 %s", site(), Mpi.V5.local()));
        assertThat(onFive.get("withdrawn").toString()).contains("version was");
    }

    @Test
    void aRefusedNightChangesNothing() throws IOException {
        Cli.run("%s --budget 1s", night(SLOW_DEFAULT)).failed(2, "too short");
        assertThat(folder).isEmptyDirectory();

        run(night(SLOW_DEFAULT));
        run(night(SLOW_DEFAULT));
        run(night(SLOW_DEFAULT));
        Path promoted = current();
        List<Path> runs = Disk.list(site().resolve("runs"));
        String mistyped = "nightly --keep 1 --site %s %s ";
        Cli.run(mistyped + "--ranks 30000", site(), Mpi.V5.option()).failed(2, "too few slots");
        Cli.run(mistyped + "--ranks 2 --budget 2s", site(), Mpi.V5.local()).failed(2, "too short");
        Cli.run(mistyped + "--ranks 2 --mca coll ^tuned", site(), Mpi.V5.local())
                .failed(3, "no effect");
        Cli.offline("nightly --site %s", site()).failed(3, "no Open MPI");
        assertThat(current()).isEqualTo(promoted);
        assertThat(Disk.list(site().resolve("runs"))).isEqualTo(runs);
        assertThat(events()).containsExactly("promoted", "kept", "kept", "failed", "failed", "failed", "failed");

        Cli.offline("rollback --site %s", site()).succeeded();
        assertThat(Cli.offline("rollback --site %s --to 2", site()).succeeded().err())
                .isEmpty();
    }

    @Test
    void unsafeAndBarredRulesLeaveEverySet() throws IOException {
        run(night(SLOW_DEFAULT));
        Path unsafe = current();
        // As an earlier colltune wrote it: alltoall rules with no assumption.
        RuleTable planted = table(unsafe)
                .with(Collective.ALLTOALL, 8, 9, RuleTable.FENCE.with(32, 8193, Choice.of(3)))
                .with(Collective.ALLREDUCE, 6, 7, RuleTable.FENCE.with(16, 65, Choice.of(2)));
        for (String set : List.of("", "commutative")) {
            Files.writeString(unsafe.resolve(set).resolve(StoredRules.FILE), Json.compact(StoredRules.of(planted)));
            Disk.write(unsafe.resolve(set), new Deployment(planted, Mpi.V4.version()).ruleFiles());
        }

        JsonNode night = run(night(SLOW_DEFAULT + ",nonoverlapping=wrong"));
        assertThat(night.get("withdrawn").toString())
                .contains("alltoall modified_bruck", "commutative/", "allreduce nonoverlapping", "barred");
        assertThat(events()).startsWith("promoted", "withdrawn", "withdrawn");
        for (Path set : List.of(current(), current().resolve("commutative"))) {
            assertThat(Files.readString(set.resolve("tuned.rules"))).doesNotContainIgnoringCase("alltoall");
            assertThat(table(set).choices(Collective.ALLREDUCE)).containsOnly(Choice.of(1));
        }
        assertThat(Cli.offline("rollback --site %s --to 2", site()).succeeded().err())
                .contains("unsafe", "modified_bruck");
        // Its files were edited, so its rules come back in a new release.
        assertThat(table(current())).isEqualTo(table(unsafe));
        assertThat(table(current()).choices(Collective.ALLTOALL)).isNotEmpty();
    }

    @Test
    void aNightWithOtherSizesKeepsTheRulesThatItDidNotTune() throws IOException {
        run(night(SLOW_DEFAULT));
        List<String> larger = new ArrayList<>(night(SLOW_DEFAULT));
        larger.set(larger.indexOf("--sizes") + 1, "512:2K");
        assertThat(run(larger).get("decision").asText()).isEqualTo("promoted");
        for (Path set : List.of(current(), current().resolve("commutative"))) {
            assertThat(Stream.of(64, 1024).map(table(set).block(Collective.ALLREDUCE, 2)::at))
                    .containsOnly(Choice.of(1));
        }
    }

    @Test
    void aNightWithOtherRankCountsKeepsTheRulesThatItDidNotTune() throws IOException {
        run(night(SLOW_DEFAULT));
        List<String> three = new ArrayList<>(night(SLOW_DEFAULT));
        three.set(three.indexOf("--ranks") + 1, "3");
        assertThat(run(three).get("decision").asText()).isEqualTo("promoted");
        RuleTable table = RulesFile.read(current().resolve("tuned.rules"), Mpi.V4.version())
                .table();
        assertThat(Stream.of(2, 3)
                        .map(ranks -> table.block(Collective.ALLREDUCE, ranks).at(64)))
                .containsOnly(Choice.of(1));
    }

    @Test
    void scriptsAndModulesNameTheReleaseAndOnlyForItsVersion() throws IOException {
        Path lmod = Modules.LMOD.program();
        run(night(SLOW_DEFAULT));
        Path modules = Files.createDirectory(folder.resolve("modules"));
        Files.createSymbolicLink(modules.resolve("lua.lua"), site().resolve("current/colltune.lua"));
        Files.createSymbolicLink(modules.resolve("tcl"), site().resolve("current/colltune.tcl"));
        for (String load : List.of(
                ". " + Shell.quote(site() + "/current/env.sh"),
                "eval \"$(" + lmod + " bash load lua)\"",
                "eval \"$(" + lmod + " bash load tcl)\"")) {
            for (Mpi mpi : Mpi.CURRENT) {
                Result loaded = Cli.exec(
                        "env %s %s COLLTUNE_HOSTS=1 COLLTUNE_PPN=2 LMOD_IGNORE_CACHE=1 bash -c %s",
                        "PATH=" + mpi.installation().bin() + ":/usr/bin:/bin",
                        "MODULEPATH=" + modules,
                        load + "; printenv OMPI_MCA_" + Mca.RULES_FILE + " OMPI_MCA_" + McaSet.WATCHED_FILES);
                assertThat(loaded.out())
                        .as("%s: %s", load, loaded.err())
                        .isEqualTo(
                                mpi == Mpi.V4
                                        ? current().resolve("tuned.rules") + "\n"
                                                + current().resolve("mca-params.conf") + "\n"
                                        : "");
            }
        }
    }

    @Test
    void anotherUserGetsTheRelease() throws IOException {
        Cli.needRoot();
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        Cli.exec("sh -c 'umask 077; exec \"$@\"' sh %s %s", Cli.jar(), night(SLOW_DEFAULT))
                .succeeded();
        List<String> jar = new ArrayList<>(Cli.jar());
        jar.set(
                jar.size() - 1,
                Files.copy(Path.of(jar.getLast()), folder.resolve("colltune.jar"))
                        .toString());
        Result live = Cli.exec(
                "setpriv --reuid nobody --regid nogroup --clear-groups env -C / HOME=/nonexistent COLLTUNE_HOSTS=1 COLLTUNE_PPN=2 sh -c '. \"$0\" && exec \"$@\"' %s %s explain --live --ranks 2 --size 64 %s",
                site().resolve("current/env.sh"), jar, Mpi.V4.local());
        assertThat(live.succeeded().out())
                .contains("of " + current().resolve("tuned.rules"), "confirmed", "basic_linear");
    }

    @Test
    void aSecondNightLeavesWithAMessage() throws Exception {
        Process first = Cli.start("%s %s", Cli.jar(), night(SLOW_DEFAULT));
        Cli.await("the first holds the site", () -> Files.exists(site().resolve(".colltune-work")));
        Cli.run("%s", night(SLOW_DEFAULT)).failed(3, "already running");
        assertThat(first.waitFor()).isZero();
    }

    /** A night over tcp or shared memory, which accepts the change if it is one. */
    private List<String> nightOver(boolean tcp) throws IOException {
        int lastSwitch = Site.read(site()).history().stream()
                .filter(Event::changedRelease)
                .toList()
                .getLast()
                .number();
        return Cli.words(
                "%s --accept-transport %s %s",
                night(SLOW_DEFAULT),
                lastSwitch + (tcp ? ":ob1,tcp" : ":ob1,vader"),
                tcp ? Cli.words("--mca btl self,tcp --mca btl_tcp_if_include lo") : List.of());
    }

    /**
     * Nights alternate between two transports, so that each has a withdrawal and a promotion to publish. Half of the
     * kills come at a seeded share of a night's time, and half at a seeded step of writing.
     */
    @ParameterizedTest
    @ValueSource(ints = {50, 51, 52, 53, 54})
    void killedAtTenSeededPointsTheSiteStaysWhole(int seed) throws Exception {
        Path killer = Mpi.V4.compile("killer", "-shared", "-fPIC", "-ldl", "-Wl,--as-needed");
        Random random = new Random(seed);
        long begun = System.nanoTime();
        Cli.exec("%s %s", Cli.jar(), night(SLOW_DEFAULT)).succeeded();
        long nightNanos = System.nanoTime() - begun;
        List<String> history = events();
        for (int kills = 0; kills < 10; ) {
            boolean overTcp =
                    Files.readString(current().resolve("release.json")).contains("vader") == (rules(current()) > 0);
            List<String> night = nightOver(overTcp);
            // A night that gets as far as publishing has shown that the kills before it did no harm.
            boolean publishing = kills % 2 == 1;
            begun = System.nanoTime();
            Process process = Cli.start(
                    "env %s %s %s %s %s",
                    "LD_PRELOAD=" + killer,
                    "KILL_FROM=" + (random.nextBoolean() ? "pending.json" : "/releases/"),
                    "KILL_AT=" + (publishing ? random.nextInt(1, 10) : 0),
                    Cli.jar(),
                    night);
            if (!publishing
                    && !process.waitFor((long) (random.nextDouble(0.05, 1) * nightNanos), TimeUnit.NANOSECONDS)) {
                process.destroyForcibly();
            }
            assertThat(process.waitFor()).isIn(0, 137);
            if (process.exitValue() == 0) {
                // Nights get shorter as the other tests end.
                nightNanos = System.nanoTime() - begun;
            } else {
                kills++;
            }

            assertThat(Cli.offline("check %s --target 4.1.4", current().resolve("mca-params.conf"))
                            .succeeded()
                            .out())
                    .contains("\n0 errors");
            assertThat(Disk.list(current())).hasSizeGreaterThanOrEqualTo(6);
            JsonNode after =
                    Cli.offline("history --json --site %s", site()).succeeded().json();
            assertThat(after.get("events").findValuesAsText("release").getLast())
                    .isEqualTo(current().getFileName().toString());
            assertThat(events()).startsWith(history.toArray(String[]::new)).doesNotContain("failed");
            history = events();
        }
        run(nightOver(!Files.readString(current().resolve("release.json")).contains("vader")));
        assertThat(rules(current())).isPositive();
    }

    @Test
    void aPromotionThatIsKilledAtAnyStepLeavesCurrentWholeAndCanBeRepeated() throws Exception {
        Path killer = Mpi.V4.compile("killer", "-shared", "-fPIC", "-ldl", "-Wl,--as-needed");
        Cli.exec("%s %s --approve manual", Cli.jar(), night(SLOW_DEFAULT)).succeeded();
        Path waiting = Path.of(site() + "-waiting");
        Cli.exec("cp -a %s %s", site(), waiting).succeeded();
        Set<String> seen = new HashSet<>();
        for (int step = 1, code = 137; code != 0; step++) {
            Disk.delete(site());
            Cli.exec("cp -a %s %s", waiting, site()).succeeded();
            code = Cli.exec(
                            "env LD_PRELOAD=%s KILL_FROM=%s KILL_AT=%s %s promote --site %s",
                            killer, site(), step, Cli.jar(), site())
                    .code();
            assertThat(code).isIn(0, 137);
            String release = current().getFileName().toString();
            assertThat(Cli.offline("history --site %s", site()).succeeded().err())
                    .isEmpty();
            assertThat(Cli.offline("promote --site %s", site()).code()).isEqualTo(release.equals("00001") ? 0 : 2);
            assertThat(rules(current())).isPositive();
            assertThat(events()).containsExactly("candidate", "promoted");
            seen.add(code + " " + release);
        }
        assertThat(seen).contains("137 00001", "137 00002");
    }
}
