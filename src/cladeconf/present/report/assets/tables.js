// Sorts the tables, and opens a row's details.

const collator = new Intl.Collator(undefined, { numeric: true });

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

function detailsOf(row) {
  const { facts, tables, scaling } = data.rows[row.dataset.place];
  const members = membersOf(row.dataset.place).map((taxon) => data.taxa.names[taxon]);
  const all = members.length ? [["Members", members.join(", ")], ...facts] : facts;
  const list = all.flatMap(([name, fact]) => [element("dt", name), element("dd", fact)]);
  const plot = scaling?.observed.length ? [drawScaling(scaling)] : [];
  const cell = element("td", element("div", element("dl", ...list), ...plot, ...tables.map(smallTable)));
  cell.colSpan = row.cells.length;
  return Object.assign(element("tr", cell), { className: "details" });
}

// Closes the row that is open, and opens this one, if there is one.
function openRow(row) {
  const previous = find(".chosen");
  find(".details")?.remove();
  previous?.classList.remove("chosen");
  previous?.querySelector("button").setAttribute("aria-expanded", false);
  if (!row) return;
  row.classList.remove("unsought");
  row.classList.add("chosen");
  find("button", row).setAttribute("aria-expanded", true);
  row.after(detailsOf(row));
  row.scrollIntoView({ block: "nearest" });
}
