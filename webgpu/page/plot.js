// Speed against size, with logarithmic axes.

/** @typedef {{name: string, points: {n: number, itemsPerSecond: number}[]}} Series */

const COLOURS = ["#888888", "#0072b2", "#56b4e9", "#009e73", "#e69f00", "#d55e00", "#cc79a7"];
const FRAME = { left: 56, right: 540, top: 12, bottom: 320 };

/** @type {(svg: Element, tag: string, attributes: Record<string, string | number>, text?: string) => void} */
function draw(svg, tag, attributes, text = "") {
  const element = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
}

/** @type {(values: number[], from: number, to: number) => {ticks: number[], place: (value: number) => number}} */
function axis(values, from, to) {
  const least = Math.floor(Math.log10(Math.min(...values)));
  const decades = Math.floor(Math.log10(Math.max(...values))) + 1 - least;
  return {
    ticks: Array.from({ length: decades + 1 }, (_, i) => 10 ** (least + i)),
    place: (value) => from + ((Math.log10(value) - least) / decades) * (to - from),
  };
}

/** @type {(svg: Element, series: Series[]) => void} */
export function plot(svg, series) {
  const { left, right, top, bottom } = FRAME;
  const all = series.flatMap(({ points }) => points);
  const sizes = all.map(({ n }) => n);
  const speeds = all.map(({ itemsPerSecond }) => itemsPerSecond);
  const [across, up] = [axis(sizes, left, right), axis(speeds, bottom, top)];
  const { format } = new Intl.NumberFormat("en", { notation: "compact" });

  svg.replaceChildren();
  for (const tick of across.ticks) {
    const x = across.place(tick);
    draw(svg, "line", { x1: x, x2: x, y1: top, y2: bottom });
    draw(svg, "text", { x, y: bottom + 16, "text-anchor": "middle" }, format(tick));
  }
  for (const tick of up.ticks) {
    const y = up.place(tick);
    draw(svg, "line", { x1: left, x2: right, y1: y, y2: y });
    draw(svg, "text", { x: left - 6, y: y + 4, "text-anchor": "end" }, format(tick));
  }
  draw(svg, "text", { x: (left + right) / 2, y: bottom + 36, "text-anchor": "middle" }, "items");
  const turned = `translate(12 ${(top + bottom) / 2}) rotate(-90)`;
  draw(svg, "text", { transform: turned, "text-anchor": "middle" }, "items a second");

  for (const [i, { name, points }] of series.entries()) {
    const colour = COLOURS[i % COLOURS.length];
    const places = points.map(({ n, itemsPerSecond }) => [across.place(n), up.place(itemsPerSecond)]);
    draw(svg, "polyline", { points: places.join(" "), stroke: colour });
    for (const [cx, cy] of places) draw(svg, "circle", { cx, cy, r: 3, fill: colour });
    draw(svg, "text", { x: right + 16, y: top + 12 + 20 * i, style: `fill: ${colour}` }, name);
  }
}
