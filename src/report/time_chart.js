// Draws the charts of time_chart.cpp. Names reach the page as text only.
(() => {
  "use strict";
  const data = JSON.parse(document.getElementById("time-data").textContent);
  const holder = document.getElementById("time-charts");
  const palette = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c564b", "#7b3294", "#999933"];
  const box = { width: 580, height: 210, left: 56, right: 570, top: 10, bottom: 184 };
  let [from, until] = [0, data.elapsed];

  function add(parent, tag, attributes = {}, text = "") {
    const isSvg = tag === "svg" || parent instanceof SVGElement;
    const element = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
    Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
    element.textContent = text;
    return parent.appendChild(element);
  }

  const colourOf = (line) => palette[line.colour % palette.length];
  const plain = (number) => String(Number(number.toPrecision(7)));
  const xAt = (time) => box.left + ((time - from) / (until - from)) * (box.right - box.left);
  const timeUnit = () => (until - from > 7200 ? [3600, "h"] : until - from > 300 ? [60, "min"] : [1, "s"]);

  /** 1, 2 or 5 times a power of ten, and no less than `least`. */
  function roundStep(least) {
    const power = 10 ** Math.floor(Math.log10(least));
    return power * [1, 2, 5, 10].find((factor) => factor * power >= least * 0.999999);
  }

  /** The index of the first point at or after `time`. */
  function indexAt(points, time) {
    let [low, high] = [0, points.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = points[middle][0] < time ? [middle + 1, high] : [low, middle];
    }
    return low;
  }

  class Chart {
    constructor(given) {
      Object.assign(this, given);
      const figure = add(holder, "figure");
      add(figure, "figcaption", {}, `${this.title} (${this.unit})`);
      this.svg = add(figure, "svg", { viewBox: `0 0 ${box.width} ${box.height}`, role: "img", "aria-label": this.title });
      const legend = add(figure, "div", { class: "legend" });
      for (const line of this.lines) {
        const entry = add(legend, "span");
        add(entry, "i").style.borderTop = `2px ${line.dashed ? "dashed" : "solid"} ${colourOf(line)}`;
        add(entry, "span", {}, line.name);
        line.readout = add(entry, "b");
      }
      this.listen();
    }

    listen() {
      const timeOf = (event) => {
        const place = this.svg.getBoundingClientRect();
        const x = ((event.clientX - place.left) / place.width) * box.width;
        return from + Math.min(Math.max((x - box.left) / (box.right - box.left), 0), 1) * (until - from);
      };
      let anchor = null;
      this.svg.addEventListener("pointerdown", (event) => {
        anchor = timeOf(event);
        this.svg.setPointerCapture(event.pointerId);
      });
      this.svg.addEventListener("pointermove", (event) => charts.forEach((chart) => chart.point(timeOf(event), anchor)));
      this.svg.addEventListener("pointerup", (event) => {
        const ends = [anchor ?? timeOf(event), timeOf(event)].sort((a, b) => a - b);
        anchor = null;
        if (xAt(ends[1]) - xAt(ends[0]) > 4 && ends[1] - ends[0] > data.elapsed * 1e-5) zoom(...ends);
      });
      this.svg.addEventListener("pointerleave", () => charts.forEach((chart) => chart.point(null, null)));
      this.svg.addEventListener("dblclick", () => zoom(0, data.elapsed));
    }

    draw() {
      this.svg.replaceChildren();
      const shown = this.lines.map(({ points }) => points.slice(Math.max(indexAt(points, from) - 1, 0), indexAt(points, until) + 1));
      const peak = shown.flat().reduce((most, [, value]) => Math.max(most, value), this.unit === "%" ? 100 : 0) || 1;
      const step = roundStep(peak / 5);
      const most = step * Math.ceil(peak / step - 1e-9);
      const yAt = (value) => box.bottom - (value / most) * (box.bottom - box.top);
      for (let value = 0; value <= most * 1.001; value += step) {
        add(this.svg, "path", { d: `M${box.left} ${yAt(value)}H${box.right}`, stroke: value ? "#e2e2e2" : "#666" });
        add(this.svg, "text", { x: box.left - 6, y: yAt(value) + 4, "text-anchor": "end" }, plain(value));
      }
      const [seconds, unit] = timeUnit();
      const timeStep = seconds * roundStep((until - from) / seconds / 7);
      for (let time = Math.ceil(from / timeStep) * timeStep; time <= until; time += timeStep) {
        const anchor = xAt(time) > box.right - 20 ? "end" : "middle";
        add(this.svg, "path", { d: `M${xAt(time)} ${box.bottom}v4`, stroke: "#666" });
        add(this.svg, "text", { x: xAt(time), y: box.bottom + 18, "text-anchor": anchor, class: "time" }, `${plain(time / seconds)} ${unit}`);
      }
      const width = box.right - box.left;
      const plot = add(this.svg, "svg", { x: box.left, width, height: box.height, viewBox: `${box.left} 0 ${width} ${box.height}` });
      this.lines.forEach((line, index) => {
        const steps = shown[index].map(([time, value], place, points) => {
          const spot = `${xAt(time).toFixed(1)} ${yAt(value).toFixed(1)}`;
          return value === null ? "" : place > 0 && points[place - 1][1] !== null ? `L${spot}` : `M${spot}h0`;
        });
        add(plot, "path", { d: steps.join(""), class: "line", stroke: colourOf(line), "stroke-dasharray": line.dashed ? "4 4" : "none" });
      });
      this.cursor = add(plot, "rect", { y: box.top, height: box.bottom - box.top, fill: "#0004" });
      this.point(null, null);
    }

    /** Shows the values at `time`, or else the peaks in view, and the stretch that is being dragged over. */
    point(time, anchor) {
      const ends = [xAt(time ?? from), xAt(anchor ?? time ?? from)];
      this.cursor.setAttribute("x", Math.min(...ends));
      this.cursor.setAttribute("width", time === null ? 0 : Math.abs(ends[1] - ends[0]) + 1);
      for (const { points, readout } of this.lines) {
        const next = indexAt(points, time ?? from);
        let values = points.slice(next, indexAt(points, until * 1.000001)).map(([, value]) => value);
        if (time !== null) {
          const near = points.slice(Math.max(next - 1, 0), next + 1).sort((a, b) => Math.abs(a[0] - time) - Math.abs(b[0] - time))[0];
          const isPastEnd = next === points.length && xAt(time) - xAt(near[0]) > 10;
          values = isPastEnd ? [] : [near[1]];
        }
        values = values.filter((value) => value !== null);
        const value = Math.max(...values);
        readout.textContent = values.length ? `${time === null ? "≤ " : ""}${value >= 100 ? Math.round(value) : plain(Number(value.toPrecision(3)))}` : "–";
      }
      const [seconds, unit] = timeUnit();
      hint.textContent = time === null ? "Point to read values, drag to zoom, and double-click to see all." : `At ${(time / seconds).toPrecision(4)} ${unit}.`;
    }
  }

  function zoom(start, end) {
    [from, until] = [start, end];
    charts.forEach((chart) => chart.draw());
  }

  const hint = add(holder, "p", { class: "hint" });
  const charts = data.charts.map((chart) => new Chart(chart));
  zoom(from, until);
})();
