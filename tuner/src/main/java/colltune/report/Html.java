package colltune.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import colltune.algorithms.HanChoices;
import gg.jte.ContentType;
import gg.jte.TemplateEngine;
import gg.jte.output.StringOutput;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Renders all of colltune's HTML pages from their templates, and supplies the styles, scripts and colours that the
 * pages share. The templates escape every value. A page holds its styles and scripts, including the chart library
 * uPlot, and may load nothing else. So a page is one file that works offline.
 */
public final class Html {
    private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";

    /**
     * The colours by algorithm ID, so that an algorithm looks the same in every chart and map. The first is the
     * default's grey. Then come Okabe and Ito's palette for the colour-blind, and more colours that show on light and
     * dark. The last three are for han's choices.
     */
    private static final List<String> COLOURS = List.of(
            "#8a8f98", "#1f86c9", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#bbaa22", "#8272e0",
            "#c2457f", "#44aa99", "#a9793f", "#6f9f2f");

    /** How many of the colours go to the default and to numbered algorithms, which have the IDs 0 to 9. */
    private static final int NUMBERED = 10;

    private Html() {}

    public static String colour(int algorithm) {
        int han = algorithm - HanChoices.TABLE.algorithm();
        return COLOURS.get(han < 0 ? algorithm % NUMBERED : NUMBERED + han % (COLOURS.size() - NUMBERED));
    }

    /** The colour that a chart's lines use least so far, apart from the default's. */
    static String spareColour(List<String> used) {
        return Collections.min(
                COLOURS.subList(1, COLOURS.size()).reversed(),
                Comparator.comparingInt(colour -> Collections.frequency(used, colour)));
    }

    /** The CSS of every page. It ends with a class for each algorithm's colour, such as {@code .a4} for ID 4. */
    public static String styles() {
        return resource(UPLOT + "uPlot.min.css")
                + resource("page.css")
                + IntStream.concat(
                                IntStream.range(0, NUMBERED),
                                IntStream.rangeClosed(HanChoices.TABLE.algorithm(), HanChoices.SIMPLE.algorithm()))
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
