// Draws each chart when it first scrolls into view, so a page with hundreds stays quick.
(() => {
  const digits = (value) => String(Number(value.toPrecision(3)));
  // Exact: the largest unit that divides the size.
  const bytes = (value) => {
    const unit = [3, 2, 1, 0].find((power) => power === 0 || (value > 0 && value % 1024 ** power === 0));
    return value / 1024 ** unit + " " + ["B", "KiB", "MiB", "GiB"][unit];
  };
  const colour = (name) => () => getComputedStyle(document.documentElement).getPropertyValue(name);
  const create = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  const formats = (chart) => (chart.kind === "latency" ? { x: bytes, y: time, label: "size" } : { x: (night) => chart.dates[night - 1] ?? "", y: (value) => digits(value) + "x", label: "night" });
  const time = (usec) => (usec >= 1e6 ? digits(usec / 1e6) + " s" : usec >= 1e3 ? digits(usec / 1e3) + " ms" : digits(usec) + " µs");
  const labels = (format) => (plot, values) => values.map((value) => (value == null ? "" : format(value)));
  const readout = (format) => (plot, value) => (value == null ? "" : format(value));

  const ticks = (first, last, at, min, max) =>
    Array.from({ length: last - first + 1 }, (_, i) => at(first + i)).flat().filter((value) => value >= min && value <= max);

  function annotate(plot, chart) {
    const { ctx, bbox } = plot;
    const x = (value) => plot.valToPos(Math.max(1, value), "x", true);
    const y = (value) => plot.valToPos(value, "y", true);
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
    ctx.clip();
    for (const mark of chart.marks) {
      ctx.fillStyle = "#88888826";
      ctx.fillRect(x(mark.low), bbox.top, x(mark.high) - x(mark.low), bbox.height);
      ctx.fillStyle = "#888888";
      ctx.fillRect(x(mark.at), bbox.top, devicePixelRatio, bbox.height);
    }
    chart.lines.forEach((line, index) => {
      ctx.fillStyle = line.colour + "99";
      line.low.forEach((low, i) => {
        if (low != null && plot.series[index + 1].show) {
          ctx.fillRect(x(chart.x[i]) - devicePixelRatio, y(line.high[i]), 2 * devicePixelRatio, y(low) - y(line.high[i]));
        }
      });
    });
    ctx.restore();
  }

  function draw(element) {
    const chart = JSON.parse(element.dataset.chart);
    const latency = chart.kind === "latency";
    const format = formats(chart);
    const xs = chart.x.map((value) => Math.max(1, value));
    const size = () => ({ width: element.clientWidth, height: 260 });
    const grid = { stroke: colour("--line"), width: 1 };
    const axis = { grid, ticks: grid, stroke: colour("--muted") };
    const all = (plot, splits) => splits;
    const octaves = (plot, axis, min, max) => {
      const stride = Math.ceil((Math.log2(max / min) * 70) / element.clientWidth);
      const powers = ticks(0, 40, (power) => (power % stride === 0 ? [2 ** power] : []), min, max);
      return powers.length > 1 ? powers : [Math.ceil(min), Math.floor(max)];
    };
    const decades = (plot, axis, min, max) => {
      const steps = max / min > 300 ? [1] : max / min > 8 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
      return ticks(-3, 9, (power) => steps.map((step) => step * 10 ** power), min, max);
    };
    const plot = new uPlot(
      {
        ...size(),
        scales: latency
          ? { x: { time: false, distr: 3, log: 2, range: (plot, min, max) => [min / (max / min) ** 0.02 / 1.001, max * (max / min) ** 0.02 * 1.001] }, y: { distr: 3, range: (plot, min, max) => [min / 1.3, max * 1.3] } }
          : { x: { time: false, range: (plot, min, max) => [min - 0.5, max + 0.5] }, y: { range: (plot, min, max) => [0, Math.max(1, max) * 1.15] } },
        axes: latency
          ? [{ ...axis, size: 30, values: labels(bytes), splits: octaves, filter: all }, { ...axis, size: 64, values: labels(time), splits: decades, filter: all }]
          : [{ ...axis, size: 30, incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500], values: labels((night) => format.x(night).slice(0, 10)), space: 90 }, { ...axis, size: 58, values: labels(format.y) }],
        series: [
          { label: format.label, value: readout(format.x) },
          ...chart.lines.map((line, index) => ({
            label: line.label,
            stroke: line.colour,
            width: index === 0 ? 3 : 1.5,
            dash: line.dashed ? [6, 4] : undefined,
            spanGaps: true,
            points: { show: true, size: 4, fill: line.colour },
            value: readout(format.y),
          })),
        ],
        cursor: { drag: { x: true, y: false } },
        hooks: { draw: [(plot) => annotate(plot, chart)] },
      },
      [xs, ...chart.lines.map((line) => line.y)],
      element,
    );
    addEventListener("resize", () => element.clientWidth > 0 && plot.setSize(size()));
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plot.redraw(false, true));
    zoomButtons(element, plot, xs);
  }

  // They do what dragging does, for a keyboard or a finger. The view is a stretch of the measured points.
  function zoomButtons(element, plot, xs) {
    const bar = create(element, "div", { className: "zoom" });
    const views = {
      "Zoom in": (first, span) => [first + span / 4, span / 2],
      "Zoom out": (first, span) => [first - span / 2, 2 * span],
      Left: (first, span) => [first - span / 2, span],
      Right: (first, span) => [first + span / 2, span],
    };
    for (const [name, next] of Object.entries(views)) {
      create(bar, "button", { type: "button", textContent: name }).onclick = () => {
        const [from, to] = plot.series[0].idxs;
        const [first, wanted] = next(from, to - from);
        const span = Math.min(xs.length - 1, Math.max(2, Math.round(wanted)));
        const start = Math.max(0, Math.min(xs.length - 1 - span, Math.round(first)));
        plot.setScale("x", { min: xs[start], max: xs[start + span] });
        element.dataset.view = `${xs[start]} ${xs[start + span]}`;
      };
    }
  }

  function tabulate(details) {
    const chart = JSON.parse(details.previousElementSibling.dataset.chart);
    const format = formats(chart);
    const table = create(details, "table");
    const head = table.insertRow();
    [format.label, ...chart.lines.map((line) => line.label)].forEach((textContent) => create(head, "th", { scope: "col", textContent }));
    chart.x.forEach((x, i) => {
      const row = table.insertRow();
      create(row, "th", { scope: "row", textContent: format.x(x) });
      chart.lines.forEach((line) => create(row, "td", { textContent: line.y[i] == null ? "" : format.y(line.y[i]) }));
    });
  }

  document.querySelectorAll(".values").forEach((details) => details.addEventListener("toggle", () => tabulate(details), { once: true }));

  // A page that is served without TLS has no clipboard, so there the line is left selected.
  for (const button of document.querySelectorAll(".copy")) {
    button.onclick = () => {
      getSelection().selectAllChildren(button.previousElementSibling);
      button.textContent = "Selected";
      navigator.clipboard?.writeText(button.previousElementSibling.textContent).then(() => (button.textContent = "Copied"), () => {});
    };
  }

  const waiting = new Set(document.querySelectorAll(".chart"));
  const drawOnce = (element) => element.checkVisibility() && waiting.delete(element) && draw(element);
  const observer = new IntersectionObserver((entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => drawOnce(entry.target)), { rootMargin: "400px" });
  waiting.forEach((element) => observer.observe(element));
  [...waiting].slice(0, 4).forEach(drawOnce);
  addEventListener("beforeprint", () => waiting.forEach(drawOnce));
})();
