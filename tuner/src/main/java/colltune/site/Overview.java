package colltune.site;

import colltune.report.SitePage;
import colltune.store.Disk;
import java.io.IOException;

/** The files of a site that only present its history: the index page and the gauges. */
public final class Overview {
    static final String INDEX = "index.html";
    static final String GAUGES = "colltune.prom";

    private Overview() {}

    static void write(Site site) throws IOException {
        Disk.write(site.path().resolve(GAUGES), Metrics.of(site));
        if (site.currentIfWhole().isPresent()) {
            Disk.write(site.path().resolve(INDEX), page(site));
        }
    }

    public static String page(Site site) throws IOException {
        Release current = site.current();
        return SitePage.html(site.path(), current.id(), current.rules(), site.history(), site.runs()::hasReport);
    }
}
