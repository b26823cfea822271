package colltune.diagnose;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Mca;
import colltune.launch.Secrets;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HostSettingsTest {
    private static String host(String name, String... lines) {
        return Stream.concat(Stream.of("version=4.1.4", "answered=yes"), Stream.of(lines))
                .map(line -> HostSettings.MARK + " " + name + " " + line + "\n")
                .collect(Collectors.joining());
    }

    private static String han(String name, String path, String sum) {
        return host(
                name,
                Mca.USE_HAN_RULES + "=true",
                Mca.HAN_RULES_FILE + "=" + path,
                "content_of_" + Mca.HAN_RULES_FILE + "=" + sum);
    }

    private static List<String> findings(int hosts, String output) {
        return HostSettings.parse(output).compare(hosts, Secrets.in(List.of("-x", "K=made-up"))).stream()
                .map(finding -> finding.severity() + ": " + finding.message())
                .toList();
    }

    @Test
    void rulesAreComparedByContent() {
        assertThat(findings(2, han("a", "/x", "1 9") + han("b", "/y", "1 9"))).isEmpty();
        assertThat(findings(3, han("a", "/x", "1 9") + han("b", "/x", "2 9") + han("c", "/x", "1 9")))
                .singleElement()
                .asString()
                .startsWith("error: the hosts read different han rules: /x (cksum 1 9) on a, c; /x (cksum 2 9) on b.");
    }

    @Test
    void onlyAParameterThatChoosesAlgorithmsIsAnError() {
        assertThat(findings(2, host("a", "btl_token=made-up", "coll_han_priority=0") + host("b")))
                .extracting(text -> text.replaceFirst("\\. [A-Z].*", ""))
                .containsExactly(
                        "warning: btl_token differs between the hosts: ... on a; unset on b",
                        "error: coll_han_priority differs between the hosts: 0 on a; unset on b");
    }

    @Test
    void aHostThatDoesNotAnswerIsNotTakenToAgree() {
        assertThat(findings(2, host("a") + HostSettings.MARK + " b asked=yes\n"))
                .singleElement()
                .asString()
                .contains("only 1 of 2 hosts", "hung on b");
        assertThat(findings(2, "cannot export made-up\n"))
                .containsExactly("warning: only 0 of 2 hosts could be compared: cannot export ...");
    }
}
