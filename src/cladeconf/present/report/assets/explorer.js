// The pane that shows any one of the whole trees, collapsed as far as the reader likes.

const OPENED_ROWS = 40;

class Explorer {
  // `select` is called with the place of the row that a click or a key stands for.
  constructor(figure, select) {
    Object.assign(this, { figure, select, pane: find(".drawing", figure), menu: find("select", figure), made: [] });
    this.menu.addEventListener("change", () => {
      this.show(this.menu.selectedIndex);
      if (this.tree.place !== null) select(this.tree.place);
    });
    find("#expand").addEventListener("click", () => this.change(() => this.tree.closed.clear()));
    find("#collapse").addEventListener("click", () => {
      this.change(() => this.tree.open(0, Math.min(OPENED_ROWS, this.tree.size[0] / 3)));
    });
    this.pane.addEventListener("click", ({ target }) => {
      const group = target.closest("[data-node]");
      if (!group) return;
      this.cursor = +group.dataset.node;
      if (target.closest(".handle")) this.toggle(this.cursor);
      else this.pick(this.cursor);
    });
    this.pane.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => this.pane.clientWidth !== this.width && this.draw()).observe(this.pane);
    this.show(0);
  }

  show(number) {
    this.tree = this.made[number] ??= new Tree(data.trees[number]);
    this.menu.selectedIndex = number;
    this.cursor = undefined;
    find("figcaption", this.figure).textContent = this.tree.key.join(" ");
    this.draw();
  }

  draw() {
    const { chosen, found, cursor, pane } = this;
    this.width = pane.clientWidth;
    pane.replaceChildren(drawTree(this.tree, this.width - 2, { titled: true, handles: true, chosen, found, cursor }));
  }

  change(alter) {
    alter();
    this.draw();
  }

  toggle(node) {
    const { tree } = this;
    if (tree.closed.has(node)) tree.open(node, OPENED_ROWS);
    else if (node && tree.children[node].length) tree.closed.add(node);
    this.draw();
    this.bringIntoView(`[data-node="${node}"]`);
  }

  // A tip stands for the smallest clade that names it, and an untested branch for its tree.
  pick(node) {
    const { tree } = this;
    let place = tree.clades[node]?.[0];
    if (!tree.children[node].length) {
      const [taxon] = tree.taxaBelow(node);
      const count = (own) => data.rows[own].members.reduce((sum, [first, last]) => sum + last - first + 1, 0);
      const holds = (own) => data.rows[own]?.members.some(([first, last]) => first <= taxon && taxon <= last);
      [place] = Object.values(tree.clades).map(([own]) => own).filter(holds).sort((a, b) => count(a) - count(b));
      // An outgroup is named by no clade, so it takes the branch next to it.
      const above = tree.parent[node];
      place ??= [above, ...tree.children[above]].map((near) => tree.clades[near]?.[0]).find((own) => own != null);
    }
    place ??= tree.place;
    if (place === null) this.draw();
    else this.select(place, { fromTree: true });
  }

  press(event) {
    const { tree } = this;
    const nodes = tree.visibleNodes();
    const at = nodes.indexOf(this.cursor);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) this.cursor = nodes[Math.min(Math.max(at + step, 1), nodes.length - 1)];
    else if (at < 0) return;
    else if (event.key === "Enter" || event.key === " ") this.pick(this.cursor);
    else if (event.key === (tree.closed.has(this.cursor) ? "ArrowRight" : "ArrowLeft")) this.toggle(this.cursor);
    else return;
    event.preventDefault();
    this.draw();
    this.bringIntoView(".cursor");
  }

  // Shades the side of the split that a row names, in a tree that has it if there is one.
  follow(place, { fromTree } = {}) {
    const members = membersOf(place);
    this.chosen = members.length ? new Set(members) : undefined;
    if (fromTree || place === undefined) return this.draw();
    const has = (tree) => tree.place === place || Object.values(tree.clades).some(([own]) => own === place);
    const shown = data.trees.findIndex(has);
    if (!has(this.tree) && shown >= 0) this.show(shown);
    if (this.chosen) this.separate(this.chosen);
    this.draw();
    this.bringIntoView(".highlight");
  }

  // Opens each wedge that holds both some of these taxa and others.
  separate(taxa) {
    const { tree } = this;
    const before = [0];
    for (const taxon of tree.leaves) before.push(before.at(-1) + taxa.has(taxon));
    tree.parent.forEach((above, node) => {
      const inside = before[tree.first[node] + tree.size[node]] - before[tree.first[node]];
      if (tree.closed.has(node) && 0 < inside && inside < tree.size[node]) tree.open(node, 0);
      else if (tree.closed.has(node) && inside === taxa.size) tree.open(node, OPENED_ROWS);
    });
  }

  // Shades some taxa, and goes to one of them.
  seek(taxa, sought) {
    this.found = new Set(taxa);
    if (sought === undefined) return this.draw();
    const shown = data.trees.findIndex((tree) => tree.leaves.includes(sought));
    if (!this.tree.leaves.includes(sought)) this.show(shown);
    this.cursor = this.tree.leafOf(sought);
    this.tree.reveal(this.cursor);
    this.draw();
    this.bringIntoView(".cursor");
  }

  bringIntoView(selector) {
    const targets = findAll(selector, this.pane);
    if (!targets.length) return;
    const frame = this.pane.getBoundingClientRect();
    const [first, last] = [targets[0], targets.at(-1)].map((target) => target.getBoundingClientRect());
    if (first.top < frame.top || last.bottom > frame.bottom) {
      this.pane.scrollTop += first.top - frame.top - Math.max(20, (frame.height - (last.bottom - first.top)) / 2);
    }
    if (first.left < frame.left || first.left > frame.right - 100) this.pane.scrollLeft += first.left - frame.left - 40;
  }
}
