package colltune.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import gg.jte.ContentType;
import gg.jte.TemplateEngine;
import gg.jte.output.StringOutput;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.IntStream;

/** Renders the templates, which escape every value. A page holds its own styles and scripts, and may load nothing else. */
public final class Html {
    private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";

    /** By algorithm ID, after the default's grey: Okabe and Ito's palette, then two of Paul Tol's. */
    private static final List<String> COLOURS = List.of(
            "#555555", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#bbaa22", "#332288",
            "#882255");

    private Html() {}

    public static String colour(int algorithm) {
        return COLOURS.get(Math.floorMod(algorithm, COLOURS.size()));
    }

    public static String styles() {
        return resource(UPLOT + "uPlot.min.css")
                + resource("page.css")
                + IntStream.range(0, COLOURS.size())
                        .mapToObj(id -> ".a" + id + "{--algorithm:" + colour(id) + "}")
                        .collect(joining());
    }

    public static String scripts() {
        return resource(UPLOT + "uPlot.iife.min.js") + "\n" + resource("page.js");
    }

    static String render(String template, Object page) {
        StringOutput out = new StringOutput();
        TemplateEngine.createPrecompiled(ContentType.Html).render(template, page, out);
        return out.toString();
    }

    private static String resource(String name) {
        try (InputStream in = requireNonNull(Html.class.getResourceAsStream(name))) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
