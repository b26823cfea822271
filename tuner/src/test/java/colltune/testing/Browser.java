package colltune.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;

/** Opens pages in Chromium. A page lies in a frame, since a headless window cannot be as narrow as a phone. */
public record Browser(Path scratch) {
    /** The two ways in which every page is looked at. */
    public enum Screen {
        WIDE_AND_LIGHT(1280, 1),
        NARROW_AND_DARK(390, 0);

        private final int width;
        private final int scheme;

        Screen(int width, int scheme) {
            this.width = width;
            this.scheme = scheme;
        }
    }

    /** Lets the page draw, runs the test's steps in it, and leaves their answer in the outer page. */
    private static final String ASKING = """
            <script>
            const pause = () => new Promise((resume) => setTimeout(resume, 300));
            const all = (selector) => [...document.querySelectorAll(selector)];
            pause().then(async () => { STEPS }).then((answer) => (parent.document.body.dataset.answer = JSON.stringify(answer)));
            </script>""";

    private static final String LOOK = """
            const colours = (canvas) => new Set(new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size;
            const brightness = (property) => Number(getComputedStyle(document.body)[property].match(/\\d+/)[0]);
            const seen = {
              width: innerWidth,
              overflow: document.documentElement.scrollWidth > innerWidth,
              dark: brightness("backgroundColor") < brightness("color"),
              loaded: performance.getEntriesByType("resource").length + document.images.length,
              charts: all("canvas").filter((canvas) => colours(canvas) > 20).length,
              title: document.title,
              deploy: all(".deploy").map((line) => line.textContent),
              links: all("a").map((link) => link.getAttribute("href")),
            };
            all(".grid section").forEach((section) => (section.style.contentVisibility = "visible"));
            return { ...seen, text: document.body.innerText };""";

    /** What a page shows: its visible text, the charts that it drew, its lines to copy, and where it links to. */
    public record Seen(String title, String text, int charts, List<String> deploy, List<String> links) {}

    /** On each screen the page must fit, take the screen's colours, load nothing and link only to files that exist. */
    public Seen open(Path page) throws IOException {
        JsonNode seen = null;
        for (Screen screen : Screen.values()) {
            seen = ask(page, screen, LOOK);
            assertThat(seen.get("width").asInt()).isEqualTo(screen.width);
            assertThat(seen.get("overflow").asBoolean())
                    .as("%s is wider than %s", page, screen)
                    .isFalse();
            assertThat(seen.get("dark").asBoolean()).isEqualTo(screen == Screen.NARROW_AND_DARK);
            assertThat(seen.get("loaded").asInt()).isZero();
        }
        assertThat(texts(seen.get("links"))).allMatch(link -> Files.exists(page.resolveSibling(link)));
        return new Seen(
                seen.get("title").asText(),
                seen.get("text").asText(),
                seen.get("charts").asInt(),
                texts(seen.get("deploy")),
                texts(seen.get("links")));
    }

    /** Runs the body of an async function in the page. Anything on the console fails, also a request that was blocked. */
    public JsonNode ask(Path page, Screen screen, String steps) throws IOException {
        Cli.needProgram("chromium");
        Document outer = Document.createShell("");
        outer.head().appendElement("meta").attr("charset", "utf-8");
        outer.body()
                .appendElement("iframe")
                .attr("style", "border: 0; height: 2900px; width: " + screen.width + "px")
                .attr("srcdoc", Files.readString(page).replace("</body>", ASKING.replace("STEPS", steps) + "</body>"));
        Result browser = Cli.exec(
                        "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync %s %s %s"
                                + " --window-size=1400,3100 --enable-logging=stderr --virtual-time-budget=9000 --dump-dom %s",
                        System.getProperty("user.name").equals("root") ? List.of("--no-sandbox") : List.of(),
                        "--user-data-dir=" + scratch.resolve("chromium"),
                        "--blink-settings=preferredColorScheme=" + screen.scheme,
                        Files.writeString(scratch.resolve("framed.html"), outer.outerHtml())
                                .toUri())
                .succeeded();
        assertThat(browser.err().lines().filter(line -> line.contains("CONSOLE")))
                .as("the console")
                .isEmpty();
        return new ObjectMapper().readTree(Jsoup.parse(browser.out()).body().attr("data-answer"));
    }

    private static List<String> texts(JsonNode array) {
        return array.valueStream().map(JsonNode::asText).toList();
    }
}
