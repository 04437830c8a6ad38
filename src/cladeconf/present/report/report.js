// Sorts the tables, opens a row's diagnostics and highlights its clade. Names are only ever text.

const details = JSON.parse(document.getElementById("details").textContent);
const collator = new Intl.Collator(undefined, { numeric: true });

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

  const open = body.querySelector(".details");
  open?.remove();
  const cell = (row) => row.cells[heading.cellIndex];
  const byText = (a, b) => sign * collator.compare(cell(a).textContent, cell(b).textContent);
  const byNumber = (a, b) => {
    const [first, second] = [cell(a).dataset.value, cell(b).dataset.value];
    // A withheld value is not a small one: it goes last in either direction.
    return (first === "") - (second === "") || sign * (first - second);
  };
  body.append(...[...body.rows].sort(heading.matches(".number") ? byNumber : byText));
  if (open) body.querySelector(".chosen").after(open);
}

function smallTable([head, ...rows]) {
  const line = (kind, cells) => element("tr", ...cells.map((cell) => element(kind, cell)));
  return element("table", line("th", head), ...rows.map((cells) => line("td", cells)));
}

function diagnostics(row, { facts, tables, scaling }) {
  const list = facts.flatMap(([name, fact]) => [element("dt", name), element("dd", fact)]);
  const plot = scaling?.observed.length ? [drawScaling(scaling)] : [];
  const cell = element("td", element("div", element("dl", ...list), ...plot, ...tables.map(smallTable)));
  cell.colSpan = row.cells.length;
  return Object.assign(element("tr", cell), { className: "details" });
}

function highlight(boxes) {
  const figure = document.querySelector("figure.trees");
  if (!figure || !boxes.length) return;
  const group = svgElement("g", { class: "highlight" });
  for (const [x, y, width, height] of boxes) group.append(svgElement("rect", { x, y, width, height }));
  figure.querySelector("svg").append(group);
  const [frame, box] = [figure.getBoundingClientRect(), group.firstChild.getBoundingClientRect()];
  if (box.top < frame.top || box.bottom > frame.bottom) {
    figure.scrollTop += box.top - frame.top - Math.max(20, (frame.height - box.height) / 2);
  }
}

function choose(row) {
  const previous = document.querySelector(".chosen");
  for (const old of document.querySelectorAll(".details, .highlight")) old.remove();
  previous?.classList.remove("chosen");
  previous?.querySelector("button").setAttribute("aria-expanded", false);
  if (row === previous) return;
  row.classList.add("chosen");
  row.querySelector("button").setAttribute("aria-expanded", true);
  row.after(diagnostics(row, details[row.dataset.place]));
  highlight(details[row.dataset.place].boxes);
  row.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", ({ target }) => {
  const [heading, row] = [target.closest("thead th"), target.closest("tr[data-place]")];
  if (heading) sortBy(heading);
  else if (row) choose(row);
});
