// Draws a tree of present/report/drawings.py, whose nodes are numbered from the top, each before its children.

const FAMILY = "Arial, Helvetica, sans-serif";
const TIP_SIZE = 12, LABEL_SIZE = 10.5, PAD = 8, LEAST_SPAN = 90;
const BLUE = "#1f86c7", RED = "#d55e00";
const ruler = element("canvas").getContext("2d");

function widthOf(text, size, weight = "normal") {
  ruler.font = `${weight} ${size}px ${FAMILY}`;
  return ruler.measureText(text).width;
}

function wrapped(text, size, width, weight) {
  const lines = [];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && widthOf(longer, size, weight) <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

class Tree {
  constructor(drawing) {
    Object.assign(this, drawing);
    for (const name of ["marked", "disputed", "closed"]) this[name] = new Set(drawing[name]);
    this.children = this.parent.map(() => []);
    this.parent.forEach((above, node) => this.children[above]?.push(node));
    // The leaves below a node are a run of all the leaves.
    let seen = 0;
    this.first = this.children.map((below) => (below.length ? seen : seen++));
    this.size = this.children.map((below) => +!below.length);
    this.reach = [...this.x];
    for (let node = this.parent.length - 1; node > 0; node--) {
      const above = this.parent[node];
      this.size[above] += this.size[node];
      this.reach[above] = Math.max(this.reach[above], this.reach[node]);
    }
  }

  isFork(node) {
    return this.children[node].length > 0 && !this.closed.has(node);
  }

  taxaBelow(node) {
    return this.leaves.slice(this.first[node], this.first[node] + this.size[node]);
  }

  leafOf(taxon) {
    return this.children.findIndex((below, node) => !below.length && this.leaves[this.first[node]] === taxon);
  }

  visibleNodes() {
    const isShown = [];
    this.parent.forEach((above, node) => isShown.push(above < 0 || (isShown[above] && this.isFork(above))));
    return [...isShown.keys()].filter((node) => isShown[node]);
  }

  reveal(node) {
    const path = [];
    for (let above = this.parent[node]; above >= 0; above = this.parent[above]) path.unshift(above);
    for (const above of path) if (this.closed.has(above)) this.open(above, 0);
  }

  // Opens a node, and then its largest clades until it has about so many rows.
  open(node, most) {
    const pending = [node];
    for (let rows = 1; pending.length && (rows < most || pending[0] === node); ) {
      const largest = pending.sort((a, b) => this.size[b] - this.size[a]).shift();
      const forks = this.children[largest].filter((child) => this.children[child].length);
      this.closed.delete(largest);
      for (const child of forks) this.closed.add(child);
      pending.push(...forks);
      rows += this.children[largest].length - 1;
    }
  }

  tipText(node) {
    const name = data.taxa.short[this.leaves[this.first[node]]];
    if (this.size[node] === 1) return name;
    const label = this.clades[node] ? `  [${this.clades[node][1]}]` : "";
    return `${name} and ${(this.size[node] - 1).toLocaleString("en")} more${label}`;
  }
}

// A fork lies in the gap between two of its subtrees, so its label meets no branch.
function rowsOf(tree, nodes) {
  const [row, top, bottom] = [[], [], []];
  const tips = nodes.filter((node) => !tree.isFork(node));
  tips.forEach((node, place) => (row[node] = top[node] = bottom[node] = place));
  for (const node of nodes.filter((node) => tree.isFork(node)).reverse()) {
    const below = tree.children[node];
    const middle = (row[below[0]] + row[below.at(-1)]) / 2;
    const gaps = below.slice(0, -1).map((child) => bottom[child] + 0.5);
    row[node] = gaps.reduce((a, b) => (Math.abs(b - middle) < Math.abs(a - middle) ? b : a), gaps[0] ?? middle);
    [top[node], bottom[node]] = [top[below[0]], bottom[below.at(-1)]];
  }
  return { row, top, bottom, count: tips.length };
}

// `chosen` and `found` are sets of taxa to shade. With `alone`, the key is part of the picture.
function drawTree(tree, room, { titled, alone, handles, chosen, found, cursor } = {}) {
  const nodes = tree.visibleNodes();
  const { row, top, bottom, count } = rowsOf(tree, nodes);
  const pitch = Object.keys(tree.clades).length || handles ? 24 : 17;
  const texts = nodes.flatMap((node) => {
    if (!tree.isFork(node)) return [[node, tree.reach[node], tree.tipText(node), TIP_SIZE]];
    return tree.clades[node] ? [[node, tree.x[node], tree.clades[node][1], LABEL_SIZE]] : [];
  });
  const margins = 3 * PAD + (Object.keys(tree.picked).length ? 26 : 0);
  const lengths = texts.map(([, , text, size]) => widthOf(text, size) + margins);
  const width = Math.ceil(lengths.reduce((most, length) => Math.max(most, length + LEAST_SPAN), room));
  const scale = texts.reduce((least, [, at], k) => Math.min(least, (width - lengths[k]) / at), 1e9);
  const title = titled ? tree.title.flatMap((line, k) => wrapped(line, 13, width - 2 * PAD, "bold").map((part) => [part, k])) : [];
  const x = (at) => +(PAD + at * scale).toFixed(1);
  const y = (place) => 17 * title.length + 4 + (place + 0.5) * pitch;

  const svg = svgElement("svg", { "font-family": FAMILY, "font-size": TIP_SIZE, fill: "currentColor" });
  const add = (parent, ...parts) => parent.appendChild(svgElement(...parts));
  const line = (parent, d, style) => add(parent, "path", { d, fill: "none", stroke: "currentColor", ...style });
  const shade = (kind, left, first, last, fill) => {
    const box = { x: left, y: y(first - 0.46), width: width - left, height: (last - first + 0.92) * pitch };
    add(svg, "rect", { class: kind, ...box, fill, "fill-opacity": 0.22 });
  };
  title.forEach(([text, k], place) => add(svg, "text", { x: PAD, y: 15 + 17 * place, "font-size": 13, "font-weight": k ? "normal" : "bold" }, text));
  for (const node of nodes.filter((node) => tree.picked[node])) {
    shade("picked", x(tree.x[node]) - 4, top[node], bottom[node], BLUE);
    const style = { class: "picked", "text-anchor": "end", "font-weight": "bold" };
    add(svg, "text", { x: width - 4, y: y((top[node] + bottom[node]) / 2) + 4, ...style }, tree.picked[node]);
  }
  for (const node of nodes.filter((node) => !tree.isFork(node))) {
    const [taxa, left] = [tree.taxaBelow(node), x(tree.reach[node]) + 2];
    if (chosen && taxa.every((taxon) => chosen.has(taxon))) shade("highlight", left, row[node], row[node], "#e6a800");
    if (found && taxa.some((taxon) => found.has(taxon))) shade("found", left, row[node], row[node], "#00b37f");
  }

  const uprights = nodes.filter((node) => tree.isFork(node)).map((node) => {
    const below = tree.children[node];
    return `M${x(tree.x[node])} ${y(row[below[0]])}V${y(row[below.at(-1)])}`;
  });
  line(svg, uprights.join(""), { "stroke-linecap": "square" });
  const groups = [];
  for (const node of nodes) {
    const [from, to, level] = [x(tree.x[tree.parent[node]] ?? tree.x[node]), x(tree.x[node]), y(row[node])];
    const group = (groups[node] = add(svg, "g", { "data-node": node, class: node === cursor ? "cursor" : "" }));
    const branch = `M${from} ${level}H${to}`;
    if (handles) line(group, branch, { stroke: "transparent", "stroke-width": 12, class: "reach" });
    if (tree.disputed.has(node)) line(group, branch, { class: "disputed", stroke: RED, "stroke-width": 2.5, "stroke-dasharray": "4 2" });
    else line(group, branch, tree.marked.has(node) ? { class: "marked", stroke: BLUE, "stroke-width": 3.5 } : {});
    if (tree.closed.has(node)) {
      const d = `M${to} ${level}L${x(tree.reach[node])} ${level - 6}v12z`;
      line(group, d, { fill: "#999", "fill-opacity": 0.5, class: "handle" });
    }
    if (tree.disputed.has(node)) add(group, "path", { d: `M${to} ${level - 5}l5 5-5 5-5-5z`, fill: RED });
    if (handles && node && tree.children[node].length) {
      const fill = tree.disputed.has(node) ? RED : tree.marked.has(node) ? BLUE : "#999";
      add(add(group, "circle", { class: "handle", cx: to, cy: level, r: 3.5, fill, stroke: "transparent", "stroke-width": 5 }), "title", {}, "Collapse or expand");
    }
  }
  for (const [node, at, text, size] of texts) {
    const style = size === TIP_SIZE ? {} : { "font-size": size, fill: tree.marked.has(node) ? BLUE : "currentColor" };
    add(groups[node], "text", { x: x(at) + 7, y: y(row[node]) + 0.35 * size, ...style }, text);
  }

  let height = y(count - 0.5) + 4;
  if (tree.unit !== null && tree.reach[0] > 0) {
    const [length] = ticks(0, tree.reach[0]).slice(1);
    line(svg, `M${PAD} ${height + 6}v6m0-3H${x(length)}m0-3v6`);
    add(svg, "text", { x: x(length) + 6, y: height + 13, "font-size": LABEL_SIZE }, `${length} ${tree.unit}`);
    height += 22;
  }
  for (const text of alone ? wrapped(tree.key.join(" "), LABEL_SIZE, width - 2 * PAD) : []) {
    add(svg, "text", { x: PAD, y: (height += 14), "font-size": LABEL_SIZE }, text);
  }
  height += alone ? PAD : 0;
  for (const [name, value] of Object.entries({ width, height, viewBox: `0 0 ${width} ${height}` })) svg.setAttribute(name, value);
  return svg;
}
