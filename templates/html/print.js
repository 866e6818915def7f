// Splits a chart that is too tall for a printed page into panels, so that its text stays legible.

const MAX_PRINTED_HEIGHT = 585; // 155 mm, which leaves room for a caption on a landscape page of A4 or Letter
const PRINT_SCALE = 0.8; // prints the charts' 12 px text at 7.2 pt
const MAX_PANEL_HEIGHT = MAX_PRINTED_HEIGHT / PRINT_SCALE; // in the chart's units, like all lengths below

let isPrinting = false;

/** While printing, adds the panels that replace the chart of `figure` if it is too tall. `view` is its Vega view. */
function updatePrintPanels(figure, view) {
  figure.querySelector(".print-panels")?.remove();
  const svg = figure.querySelector(".chart svg");
  if (!isPrinting || svg.viewBox.baseVal.height <= MAX_PANEL_HEIGHT) return;
  const textRanges = measureTextRanges(svg);
  const panels = splitChart(view, svg.viewBox.baseVal.height, textRanges).map((strips) =>
    createElement("div", {}, ...strips.map((strip) => cropSvg(svg, strip, textRanges))),
  );
  figure.querySelector(".chart").after(createElement("div", { className: "print-panels" }, ...panels));
}

/** Returns the `[top, bottom]` of each text element of `svg`. */
function measureTextRanges(svg) {
  const bounds = svg.getBoundingClientRect();
  const scale = svg.viewBox.baseVal.height / bounds.height;
  return queryAll(svg, "text").map((text) => {
    const { top, bottom } = text.getBoundingClientRect();
    return [(top - bounds.top) * scale, (bottom - bounds.top) * scale];
  });
}

/**
 * Returns the panels of a chart of `height`, each as a list of horizontal strips `[top, bottom]`. A chart of rows is
 * split between rows, and each panel repeats the axes and the legend. Any other is split between its `textRanges`.
 */
function splitChart(view, height, textRanges) {
  const rowCount = countRows(view);
  const plotTop = view.padding().top + view.origin()[1];
  const plotBottom = plotTop + view.height();
  const rowHeight = view.height() / rowCount;
  const maxPanelRowCount = Math.floor((MAX_PANEL_HEIGHT - (height - view.height())) / rowHeight);
  if (!rowCount || maxPanelRowCount < 1) return splitBetweenTexts(height, textRanges).map((strip) => [strip]);
  const panelCount = Math.ceil(rowCount / maxPanelRowCount);
  const getEdge = (panelIndex) => plotTop + rowHeight * Math.ceil((panelIndex * rowCount) / panelCount);
  return Array.from({ length: panelCount }, (_, index) => [
    [0, plotTop],
    [getEdge(index), getEdge(index + 1)],
    [plotBottom, height],
  ]);
}

/** Returns the number of rows on the y axis of `view`, or 0 if that axis is continuous or absent. */
function countRows(view) {
  try {
    const scale = view.scale("y");
    return scale.bandwidth ? scale.domain().length : 0;
  } catch {
    return 0; // Vega throws if there is no such scale
  }
}

/** Returns strips of up to `MAX_PANEL_HEIGHT` that cover `height`. Each but the last ends above one of `textRanges`. */
function splitBetweenTexts(height, textRanges) {
  const strips = [];
  for (let top = 0; top < height; top = strips.at(-1)[1]) {
    const limit = top + MAX_PANEL_HEIGHT;
    const textTops = textRanges.map(([textTop]) => textTop).filter((textTop) => textTop > top && textTop <= limit);
    strips.push([top, limit >= height || !textTops.length ? Math.min(limit, height) : Math.max(...textTops)]);
  }
  return strips;
}

/** Returns a copy of the strip `[top, bottom]` of `svg`, without the texts whose `textRanges` are outside it. */
function cropSvg(svg, [top, bottom], textRanges) {
  const copy = svg.cloneNode(true);
  queryAll(copy, "text").forEach((text, index) => {
    const middle = (textRanges[index][0] + textRanges[index][1]) / 2;
    if (middle < top || middle >= bottom) text.remove();
  });
  const { width } = svg.viewBox.baseVal;
  copy.removeAttribute("style");
  copy.setAttribute("viewBox", `0 ${top} ${width} ${bottom - top}`);
  copy.setAttribute("width", width * PRINT_SCALE);
  copy.setAttribute("height", (bottom - top) * PRINT_SCALE);
  return copy;
}
