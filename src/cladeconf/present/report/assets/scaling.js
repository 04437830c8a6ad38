// Draws a row's scaling law. Every number comes from present/scaling.py.

function ticks(low, high) {
  const decade = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = [1, 2, 5, 10].map((k) => k * decade).find((size) => (high - low) / size <= 6);
  const values = [];
  for (let k = Math.ceil(low / step); k * step <= high; k++) values.push(+(k * step).toPrecision(6));
  return values;
}

function drawScaling(law) {
  const [left, right, top, bottom] = [48, 320, 10, 200];
  const lines = [["#0072b2", "none"], ["#d55e00", "6 3"], ["#009e73", "6 2 1 2"], ["#1a1a1a", "1 2"]];
  const points = [
    ...law.observed.flatMap(([s, psi, error]) => [[s, psi - error], [s, psi + error]]),
    ...law.curves.flatMap((curve) => [...curve.fitted, ...curve.extrapolated]),
    ...(law.psi === null ? [] : [[-1, law.psi]]),
  ];
  const heights = points.map((point) => point[1]);
  const margin = 0.06 * (Math.max(...heights) - Math.min(...heights)) + 0.02;
  const [low, high] = [Math.min(...heights) - margin, Math.max(...heights) + margin];
  const last = Math.max(2, ...points.map((point) => point[0])) + 0.3;
  const x = (scale) => left + ((scale + 1.3) / (last + 1.3)) * (right - left);
  const y = (psi) => bottom - ((psi - low) / (high - low)) * (bottom - top);

  const svg = svgElement("svg", { class: "scaling paper", width: 480, viewBox: "0 0 480 238" });
  const add = (...parts) => svg.appendChild(svgElement(...parts));
  const label = (text, x, y, anchor) => add("text", { x, y, "text-anchor": anchor }, text);
  const path = (corners, style) => add("polyline", { points: corners.join(" "), fill: "none", ...style });
  const place = (curve) => curve.map(([scale, psi]) => [x(scale), y(psi)]);

  add("rect", { x: left, y: top, width: x(0) - left, height: bottom - top, fill: "#eee" });
  path([[left, top], [left, bottom], [right, bottom]], { stroke: "#1a1a1a" });
  for (let scale = -1; scale < last; scale++) label(scale, x(scale), bottom + 14, "middle");
  for (const psi of ticks(low, high)) label(psi, left - 5, y(psi) + 4, "end");
  label("scale σ²", (left + right) / 2, bottom + 32, "middle");
  label("ψ", 2, (top + bottom) / 2, "start");

  law.curves.forEach((curve, number) => {
    const [stroke, dashes] = lines[number];
    const style = { stroke, "stroke-dasharray": dashes, "stroke-width": 1 + 1.4 * curve.weight };
    const row = top + 42 + 16 * number;
    path(place(curve.fitted), style);
    path(place(curve.extrapolated), { ...style, opacity: 0.55 });
    path([[right + 10, row - 4], [right + 34, row - 4]], style);
    label(`${curve.name} (${curve.weight.toFixed(2)})`, right + 40, row, "start");
  });
  for (const [scale, psi, error] of law.observed) {
    path(place([[scale, psi - error], [scale, psi + error]]), { stroke: "#1a1a1a" });
    add("circle", { cx: x(scale), cy: y(psi), r: 2.3 });
  }
  add("circle", { cx: right + 22, cy: top + 6, r: 2.3 });
  label("observed, ±2 se", right + 40, top + 10, "start");
  if (law.psi !== null) {
    // A bound is an open arrowhead that points to where the value lies.
    const d = { estimate: "M0-6 6 0 0 6-6 0z", upper: "M-5-4H5L0 5z", lower: "M-5 4H5L0-5z" }[law.status];
    const style = { d, fill: law.status === "estimate" ? "#e69f00" : "#fff", stroke: "#1a1a1a" };
    add("path", { ...style, class: law.status, transform: `translate(${x(-1)} ${y(law.psi)})` });
    add("path", { ...style, transform: `translate(${right + 22} ${top + 22})` });
  }
  if (law.reported) label(law.reported, right + 40, top + 26, "start");
  return svg;
}
