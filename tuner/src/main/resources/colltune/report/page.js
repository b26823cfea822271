// Draws each chart when it first scrolls into view, so a page with hundreds stays quick.
(() => {
  const digits = (value) => String(Number(value.toPrecision(3)));
  const bytes = (value) => {
    const unit = Math.min(3, Math.floor(Math.log2(Math.max(1, value)) / 10));
    return digits(value / 1024 ** unit) + ["", "K", "M", "G"][unit];
  };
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
      ctx.fillStyle = "#1c212814";
      ctx.fillRect(x(mark.low), bbox.top, x(mark.high) - x(mark.low), bbox.height);
      ctx.fillStyle = "#1c212888";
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
    const xText = latency ? bytes : String;
    const yText = latency ? time : (value) => digits(value) + "x";
    const xs = chart.x.map((value) => Math.max(1, value));
    const size = () => ({ width: element.clientWidth, height: 260 });
    const grid = { stroke: "#eef1f4", width: 1 };
    const all = (plot, splits) => splits;
    const octaves = (plot, axis, min, max) => {
      const stride = Math.ceil((Math.log2(max / min) * 44) / element.clientWidth);
      return ticks(0, 40, (power) => (power % stride === 0 ? [2 ** power] : []), min, max);
    };
    const decades = (plot, axis, min, max) => {
      const steps = max / min > 300 ? [1] : max / min > 8 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
      return ticks(-3, 9, (power) => steps.map((step) => step * 10 ** power), min, max);
    };
    const plot = new uPlot(
      {
        ...size(),
        scales: latency
          ? { x: { time: false, distr: 3, log: 2, range: [xs[0] / 1.3, xs.at(-1) * 1.3] }, y: { distr: 3, range: (plot, min, max) => [min / 1.3, max * 1.3] } }
          : { x: { time: false, range: [0.5, xs.length + 0.5] }, y: { range: (plot, min, max) => [0, Math.max(1, max) * 1.15] } },
        axes: latency
          ? [{ grid, size: 30, values: labels(bytes), splits: octaves, filter: all }, { grid, size: 64, values: labels(time), splits: decades, filter: all }]
          : [{ grid, size: 30, incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500], values: labels((night) => "night " + night), space: 70 }, { grid, size: 58, values: labels(yText) }],
        series: [
          { label: latency ? "bytes" : "night", value: readout(xText) },
          ...chart.lines.map((line, index) => ({
            label: line.label,
            stroke: line.colour,
            width: index === 0 ? 3 : 1.5,
            dash: line.dashed ? [6, 4] : undefined,
            spanGaps: true,
            points: { show: true, size: 4, fill: line.colour },
            value: readout(yText),
          })),
        ],
        cursor: { drag: { x: false, y: false } },
        hooks: { draw: [(plot) => annotate(plot, chart)] },
      },
      [xs, ...chart.lines.map((line) => line.y)],
      element,
    );
    addEventListener("resize", () => element.clientWidth > 0 && plot.setSize(size()));
  }

  const waiting = new Set(document.querySelectorAll(".chart"));
  const drawOnce = (element) => element.checkVisibility() && waiting.delete(element) && draw(element);
  const observer = new IntersectionObserver((entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => drawOnce(entry.target)), { rootMargin: "400px" });
  waiting.forEach((element) => observer.observe(element));
  [...waiting].slice(0, 4).forEach(drawOnce);
  addEventListener("beforeprint", () => waiting.forEach(drawOnce));
})();
