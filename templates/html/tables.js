// Sorts tables, displays their variants, and copies them as LaTeX.

const OPPOSITE_ORDER = { ascending: "descending", descending: "ascending" };
const COPIED_LABEL_DURATION_MS = 1500;

const captionsByFigure = new Map(); // the { title, remark } of the variant that is displayed

function listDataRows(root) {
  return queryAll(root, "tr[data-row]");
}

/** Returns the text of `cell`. For a row header, that excludes the row's letter. A placeholder is empty. */
function getCellText(cell) {
  if (cell.classList.contains("absent")) return "";
  return (cell.querySelector("span") ?? cell).textContent;
}

/** Returns a new element. A string in `children` becomes a text node, and is never parsed as markup. */
function createElement(tagName, properties, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children);
  return element;
}

/** Sorts by the column of `header`: best first, or in reverse if it already is the sort column. */
function toggleSortOrder(header) {
  const order = OPPOSITE_ORDER[header.getAttribute("aria-sort")] ?? header.dataset.initialOrder;
  for (const cell of header.parentNode.cells) cell.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", order);
  sortRows(header.closest("table"));
}

/** Sorts each row group of `table` by the column whose header has `aria-sort`, if there is one. */
function sortRows(table) {
  const header = table.querySelector("[aria-sort]");
  if (!header) return;
  const sign = header.getAttribute("aria-sort") === "ascending" ? 1 : -1;
  const compareRows = (a, b) => compareCells(a.cells[header.cellIndex], b.cells[header.cellIndex], sign);
  for (const body of table.tBodies) body.append(...listDataRows(body).sort(compareRows));
}

/** Compares two cells in ascending (`sign` 1) or descending (-1) order. Empty cells are last in both. */
function compareCells(a, b, sign) {
  const [textA, textB] = [getCellText(a), getCellText(b)];
  if (!textA || !textB) return !textA - !textB;
  if ("value" in a.dataset && "value" in b.dataset) return sign * (a.dataset.value - b.dataset.value);
  return sign * textA.localeCompare(textB, undefined, { numeric: true });
}

/**
 * Updates the overflow indicators of a table's scroll `container`, and hides each numeric column that the sticky first
 * column partly covers. Otherwise 3224.4 could be read as 224.4.
 */
function updateScrollState(container) {
  const headerRow = container.querySelector(".columns");
  const [labelHeader, ...headers] = headerRow.cells;
  const stickyEdge = labelHeader.getBoundingClientRect().right;
  const occlusions = headers.map(
    (header) => header.getBoundingClientRect().left + 3 < stickyEdge && !header.classList.contains("prose"),
  );
  for (const row of [headerRow, ...listDataRows(container)]) {
    occlusions.forEach((isOccluded, index) => row.cells[index + 1].classList.toggle("occluded", isOccluded));
  }
  const { classList, scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = container;
  classList.toggle("scrolled", scrollLeft > 0);
  classList.toggle("overflows-right", scrollLeft + clientWidth < scrollWidth - 4);
  classList.toggle("overflows-bottom", scrollTop + clientHeight < scrollHeight - 4);
}

/** Displays the variant of the table in `figure` for the one or two `systemIndices`. */
function showVariant(figure, systemIndices) {
  const key = [...systemIndices].sort((a, b) => a - b).join();
  const variant = pageData.tables[figure.dataset.id].variants[key];
  const isSameSystem = systemIndices[0] === systemIndices[1];
  const emptyMessage = isSameSystem ? "Select two different systems." : figure.closest("section").dataset.emptyMessage;
  const [title, rows, remark] = variant ?? [figure.dataset.filterValue ?? "", [], emptyMessage];
  captionsByFigure.set(figure, { title, remark });
  figure.querySelector("h3").textContent = title;
  figure.querySelector(".remark").textContent = remark;
  for (const element of queryAll(figure, ".scroll, .guide, .copy")) element.hidden = !rows.length;
  figure.querySelector("textarea").hidden = true;
  replaceRows(figure.querySelector("table"), rows);
}

/** Replaces the body of `table` with `rows`, each of which is `[label, ...cellTexts]` or `[subheading]`. */
function replaceRows(table, rows) {
  const headers = table.querySelector(".columns").cells;
  for (const body of queryAll(table, "tbody")) body.remove();
  let body;
  rows.forEach(([label, ...texts], rowIndex) => {
    const isSubheading = !texts.length;
    if (!body || isSubheading) body = table.createTBody();
    const row = body.insertRow();
    const labelElement = createElement("span", {}, label);
    if (isSubheading) {
      row.className = "section";
      row.append(createElement("th", { colSpan: headers.length, scope: "rowgroup" }, labelElement));
    } else {
      row.dataset.row = rowIndex;
      row.append(createElement("th", { scope: "row" }, createElement("div", {}, labelElement)));
      row.append(...texts.map((text, index) => createCell(text, headers[index + 1].classList.contains("prose"))));
    }
  });
  sortRows(table);
}

function createCell(text, isProse) {
  const cell = createElement("td", { className: isProse ? "prose" : "" }, text);
  // "< 0.001" must sort before 0.001.
  if (text && !isProse) cell.dataset.value = text.startsWith("<") ? 0 : parseFloat(text.replaceAll(",", ""));
  return cell;
}

/** Returns the LaTeX of the table in `figure`, with the rows that are displayed and in their current order. */
function buildLatex(figure) {
  const source = pageData.tables[figure.dataset.id];
  return source.variants ? buildVariantLatex(figure, source) : buildSortedLatex(figure, source);
}

/** Reorders the row lines in the output of `LatexWriter.build_sortable_source`. */
function buildSortedLatex(figure, { lines, rowLineIndices }) {
  const originalRowIndices = listDataRows(figure).map((row) => row.dataset.row);
  const sortedLines = [...lines];
  for (const panelLineIndices of rowLineIndices) {
    panelLineIndices.forEach((lineIndex, rowIndex) => {
      sortedLines[lineIndex] = lines[panelLineIndices[originalRowIndices[rowIndex]]];
    });
  }
  return sortedLines.join("\n");
}

/** Substitutes the displayed variant into the output of `LatexWriter.build_variant_template`. */
function buildVariantLatex(figure, source) {
  const latexByText = new Map(source.escapedTexts);
  const escapeText = (text) => latexByText.get(text) ?? text;
  const escapeNumber = (text) => text.replace(/[-<]/g, (symbol) => `$${symbol}$`);
  const formatCell = (cell) => ("value" in cell.dataset ? escapeNumber : escapeText)(getCellText(cell));
  const formatRow = (row, rowIndex) => {
    const [header, ...cells] = row.cells;
    if (cells.length) return `{${formatCell(header)}} & ${cells.map(formatCell).join(" & ")} \\\\`;
    const rule = rowIndex ? "\\midrule\n" : "";
    return `${rule}\\multicolumn{${header.colSpan}}{l}{\\textit{${formatCell(header)}}} \\\\`;
  };
  const { title, remark } = captionsByFigure.get(figure);
  const floats = splitIntoFloats(figure, source).map((rows, floatIndex) => {
    const lines = rows.map(formatRow).join("\n");
    const substitutions = { "@TITLE": escapeText(title), "@REMARK": escapeText(remark), "@ROWS": lines };
    const template = floatIndex ? source.continuationTemplate : source.template;
    return template.replace(/@TITLE|@REMARK|^@ROWS$/gm, (placeholder) => substitutions[placeholder]);
  });
  return floats.join("");
}

/** Splits the displayed rows of `figure` into lists that each fit on a page. Each list repeats its subheading. */
function splitIntoFloats(figure, { maxRowsHeight, rowHeight, subheadingHeight, wrappedHeights }) {
  const heightByText = new Map(wrappedHeights);
  const floats = [[]];
  let usedHeight = 0;
  for (const row of listDataRows(figure)) {
    const subheading = row.parentNode.querySelector(".section");
    const height = Math.max(...[...row.cells].map((cell) => heightByText.get(getCellText(cell)) ?? rowHeight));
    const listNewRows = () => (subheading && !floats.at(-1).includes(subheading) ? [subheading, row] : [row]);
    const measureNewRows = () => height + (listNewRows().length - 1) * subheadingHeight;
    if (usedHeight && usedHeight + measureNewRows() > maxRowsHeight) {
      floats.push([]);
      usedHeight = 0;
    }
    usedHeight += measureNewRows();
    floats.at(-1).push(...listNewRows());
  }
  return floats;
}

/** Copies the LaTeX or BibTeX source of the figure that contains `button` to the clipboard. */
async function copySource(button) {
  const figure = button.closest("figure");
  const textarea = figure.querySelector("textarea");
  if (figure.classList.contains("table")) textarea.value = buildLatex(figure);
  try {
    await navigator.clipboard.writeText(textarea.value);
  } catch {
    // A sandboxed iframe, such as MLflow's, has no Clipboard API. Show and select the source instead.
    textarea.hidden = false;
    textarea.select();
    if (!document.execCommand("copy")) return;
  }
  button.dataset.label ??= button.textContent;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = button.dataset.label), COPIED_LABEL_DURATION_MS);
}
