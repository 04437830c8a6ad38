// Takes things away: figures as SVG and PNG, trees as Newick, and the methods as text.

const PIXELS_PER_UNIT = 3, MOST_PIXELS = 6e7, LONGEST_SIDE = 16000;

function download(name, blob) {
  const href = URL.createObjectURL(blob);
  Object.assign(element("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

async function saveFigure(svg, name, form) {
  const picture = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  if (form === "svg") return download(`${name}.svg`, picture);
  const image = Object.assign(new Image(), { src: URL.createObjectURL(picture) });
  await image.decode();
  const { naturalWidth: width, naturalHeight: height } = image;
  const zoom = Math.min(PIXELS_PER_UNIT, Math.sqrt(MOST_PIXELS / (width * height)), LONGEST_SIDE / Math.max(width, height));
  const canvas = Object.assign(element("canvas"), { width: width * zoom, height: height * zoom });
  const context = Object.assign(canvas.getContext("2d"), { fillStyle: "#fff" });
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  canvas.toBlob((blob) => download(`${name}.png`, blob));
}

// A tree is drawn anew, with its title and key, and without the reader's marks.
function save(button, tree) {
  const { save: form, file } = button.dataset;
  const shown = find("svg", button.closest("figure"));
  if (form === "nwk") return download(`${file}.nwk`, new Blob([`${tree.newick}\n`], { type: "text/plain" }));
  const width = Math.max(shown.width.baseVal.value, tree?.unit === null ? 320 : 640);
  return saveFigure(tree ? drawTree(tree, width, { titled: true, alone: true }) : shown, file, form);
}

async function copyMethods() {
  const papers = findAll(".papers li").map((paper) => paper.textContent);
  try {
    await navigator.clipboard.writeText(`${find("#methods").textContent}\n\n${papers.join("\n")}\n`);
    find("#copied").textContent = "Copied.";
  } catch {
    getSelection().selectAllChildren(find("#citable"));
    find("#copied").textContent = "The browser forbids that. The text is selected for you to copy.";
  }
}
