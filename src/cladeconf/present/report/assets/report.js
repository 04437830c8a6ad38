// Joins the trees, the tables and the buttons.

const explorer = data.trees.length ? new Explorer(find("#explorer"), select) : null;
const cards = data.cards.map((card) => new Tree(card));

function select(place, how) {
  const row = find(`tr[data-place="${place}"]`);
  openRow(row);
  explorer?.follow(row ? place : undefined, how);
}

cards.forEach((tree, number) => {
  const pane = find(`[data-card="${number}"] .drawing`);
  pane.append(drawTree(tree, 200, { titled: true }));
  pane.addEventListener("click", () => select(tree.place));
});
if (cards.some((tree) => tree.disputed.size)) find(".cards + p").append(` ${cards.find((tree) => tree.disputed.size).key[0]}`);
setUpSearch(explorer);

document.addEventListener("click", ({ target }) => {
  const [heading, row, button] = ["thead th", "tr[data-place]", "[data-save]"].map((kind) => target.closest(kind));
  if (heading) sortBy(heading);
  else if (row) select(row.matches(".chosen") ? undefined : +row.dataset.place);
  else if (button) save(button, button.closest("#explorer") ? explorer.tree : cards[button.closest("figure").dataset.card]);
  else if (target.closest("#copy")) copyMethods();
});
addEventListener("beforeprint", () => (find("details").open = true));
