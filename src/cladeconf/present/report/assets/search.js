// The search box: it shades taxa in the tree, and leaves in the tables the rows that match.

const folded = (text) => text.toLowerCase().replaceAll("_", " ");

function setUpSearch(explorer) {
  const [box, status] = [find("#search"), find("#found")];
  const rows = findAll(".table > table > tbody > tr");
  const inTrees = [...new Set(data.trees.flatMap((tree) => tree.leaves))];
  let [texts, taxa, matching, turn] = [null, [], [], 0];

  function search() {
    texts ??= rows.map((row) => folded(findAll("td:not(.number)", row).map((cell) => cell.textContent).join("\t")));
    const query = folded(box.value.trim());
    // Names with commas between them stand for the clades that hold them all.
    const terms = query.split(",").map((term) => term.trim()).filter(Boolean);
    const named = terms.map((term) => inTrees.filter((taxon) => folded(data.taxa.names[taxon]).includes(term)));
    const isExact = (taxon) => terms.includes(folded(data.taxa.names[taxon]));
    taxa = [...new Set(named.flat())].sort((a, b) => isExact(b) - isExact(a));
    const holds = (runs, some) => some.some((taxon) => runs.some(([first, last]) => first <= taxon && taxon <= last));
    const matches = (row, k) => {
      const runs = data.rows[row.dataset.place]?.members ?? [];
      return texts[k].includes(query) || (named.length > 0 && named.every((some) => holds(runs, some)));
    };
    matching = rows.filter(matches);
    // A table in which nothing matches stays whole.
    const [kept, narrowed] = [new Set(matching), new Set(matching.map((row) => row.parentElement))];
    for (const row of rows) row.classList.toggle("unsought", narrowed.has(row.parentElement) && !kept.has(row));
    const counts = `${counted(taxa.length, "taxon", "taxa")}, ${counted(matching.length, "row")}`;
    status.textContent = !query ? "" : taxa.length || matching.length ? counts : "Nothing found";
    turn = 0;
    if (query) visit();
    else explorer?.seek([]);
  }

  function visit() {
    explorer?.seek(taxa, taxa[turn % taxa.length]);
    if (taxa.length) explorer.figure.scrollIntoView({ block: "nearest" });
    else matching[turn % matching.length]?.scrollIntoView({ block: "center" });
    turn++;
  }

  box.addEventListener("input", search);
  box.addEventListener("keydown", ({ key }) => key === "Enter" && box.value.trim() && visit());
}
