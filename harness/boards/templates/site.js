"use strict";
// Every name reaches the page as a text node.

function create(parent, tag, attributes = {}, text = "") {
  const drawn = tag === "svg" || parent instanceof SVGElement;
  const node = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells];
  const levels = ["reproduced", "replayed", "validated", "unchecked"];
  headings.forEach((heading, column) => {
    const button = create(heading, "button", { type: "button" });
    button.append(heading.firstChild);
    const key = (row) => {
      const text = row.cells[column].textContent;
      if (heading.className === "acquisition") return text.replace(/^\(\d+\) /, "");
      return heading.className === "checked" ? levels.indexOf(text) : parseFloat(text);
    };
    button.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const keyed = [...table.tBodies[0].rows].map((row) => [key(row), row]);
      keyed.sort(([a], [b]) => {
        if (typeof a === "string") return sign * a.localeCompare(b);
        return isNaN(a) - isNaN(b) || sign * (a - b) || 0; // an empty cell comes last either way
      });
      table.tBodies[0].append(...keyed.map(([, row]) => row));
    });
  });
}

function shade(wins) {
  for (const cell of wins.querySelectorAll("td:not(:last-child)")) {
    cell.style.setProperty("--share", (parseFloat(cell.textContent) || 0) / wins.dataset.rounds);
  }
}

function ticks(low, high, most) {
  const least = (high - low) / most;
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(least))).find((n) => n >= least);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
}

function padded(values, share) {
  const low = Math.min(...values), high = Math.max(...values), margin = (high - low) * share || 1;
  return [low - margin, high + margin];
}

const format = (value) => value.toLocaleString("en", { maximumSignificantDigits: 6 });

function draw(figure, chart) {
  const curve = figure.dataset.curve, width = figure.clientWidth, height = 290;
  const shown = chart.series.filter((series) => series.shown && series[curve].length);
  let values = shown.flatMap((series) => series[curve].flat());
  if (curve === "gain" || !values.length) values.push(0);
  // A mark far from the curves would flatten them.
  const [least, most] = padded(values, 0.4);
  const marks = curve === "gain" ? [["", 0]] : Object.entries(chart.marks).filter(([, at]) => least < at && at < most);
  const [low, high] = padded([...values, ...marks.map(([, at]) => at)], 0.06);
  const [first, last] = padded(chart.labels, 0.02);
  const left = 44, bottom = height - 38;
  const x = (labels) => left + ((labels - first) / (last - first)) * (width - left - 16);
  const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - 8);

  figure.querySelector("svg")?.remove();
  const svg = create(figure, "svg", { height, role: "img", "aria-label": figure.textContent });
  const rule = (value, name) => create(svg, "line", { x1: left, x2: x(last), y1: y(value), y2: y(value), class: name });
  const write = (across, down, anchor, text) => create(svg, "text", { x: across, y: down, "text-anchor": anchor }, text);
  for (const value of ticks(low, high, 7)) {
    rule(value, "grid");
    write(left - 6, y(value) + 4, "end", format(value));
  }
  for (const labels of ticks(first, last, width / 70)) write(x(labels), bottom + 16, "middle", format(labels));
  write((left + x(last)) / 2, height - 4, "middle", "labels");
  let lastNamed = Infinity;
  for (const [name, value] of marks.sort(([, a], [, b]) => b - a)) {
    rule(value, "mark");
    if (Math.abs(y(value) - lastNamed) > 13) write(x(last), (lastNamed = y(value)) - 4, "end", name);
  }
  for (const series of shown.reverse()) {
    const group = create(svg, "g", { color: series.colour, "data-series": series.name });
    const edge = (part) => series[curve].map((point, at) => `${x(chart.labels[at])},${y(point[part])}`);
    create(group, "polygon", { points: [...edge(1), ...edge(2).reverse()].join(" ") });
    create(group, "polyline", { points: edge(0).join(" "), "stroke-dasharray": series.dashes });
    series[curve].forEach(([mean], at) => {
      const dot = create(group, "circle", { cx: x(chart.labels[at]), cy: y(mean), r: 2.5 });
      create(dot, "title", {}, `${series.name}: ${format(mean)} at ${format(chart.labels[at])} labels`);
    });
  }
}

function makeChart(box) {
  const chart = JSON.parse(box.querySelector("script").textContent);
  for (const figure of box.querySelectorAll("figure")) {
    if (!chart.series.some((series) => series[figure.dataset.curve].length)) figure.remove();
  }
  const redraw = () => box.querySelectorAll("figure").forEach((figure) => draw(figure, chart));
  let count = 0;
  for (const series of chart.series) {
    const at = series.baseline ? 0 : count++;
    series.colour = series.baseline ? "var(--faint)" : `var(--series-${at % 6})`;
    series.dashes = ["none", "7 3", "2 3"][Math.floor(at / 6) % 3];
    const label = create(box.querySelector(".switches"), "label");
    const input = create(label, "input", { type: "checkbox" });
    const sample = create(label, "svg", { width: 22, height: 4, color: series.colour });
    create(sample, "polyline", { points: "0,2 22,2", "stroke-dasharray": series.dashes });
    label.append(series.name);
    input.checked = series.shown;
    input.addEventListener("change", () => {
      series.shown = input.checked;
      redraw();
    });
  }
  redraw();
  addEventListener("resize", redraw);
}

document.querySelectorAll("table").forEach(makeSortable);
document.querySelectorAll(".wins").forEach(shade);
document.querySelectorAll(".curves").forEach(makeChart);
