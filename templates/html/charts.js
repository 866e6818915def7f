// Draws the Vega-Lite charts, and handles their tooltips and keyboard navigation.

const MIN_CHART_SCALE = 0.72; // a chart that would have to shrink further scrolls instead
const MIN_PLOT_WIDTH = 150; // labels and legends must leave this much of a chart's width
const MAX_MAP_HEIGHT = 620;
const MAX_HALF_WIDTH_CHART_WIDTH = 700; // charts up to this `maxWidth` can be side by side,
const MIN_TWO_COLUMN_SECTION_WIDTH = 1000; // in a section that is at least this wide
const STEP_BY_KEY = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, Escape: 0 };

const tooltip = document.getElementById("tooltip");
const chartsByFigure = new Map(); // each value is { sectionWidth, viewPromise }, with `view` once it is drawn

/** Shows `text` next to the viewport position (`x`, `y`), or hides the tooltip if `text` is empty. */
function setTooltip(text, x, y) {
  tooltip.hidden = !text;
  if (!text) return;
  tooltip.textContent = text;
  tooltip.style.left = 0; // at its previous position, the viewport edge could narrow it before it is measured
  const maxLeft = document.documentElement.clientWidth - tooltip.offsetWidth - 4;
  tooltip.style.left = `${Math.max(Math.min(x + 12, maxLeft), 0)}px`;
  const fitsBelow = y + 14 + tooltip.offsetHeight <= innerHeight;
  tooltip.style.top = `${fitsBelow ? y + 14 : y - 10 - tooltip.offsetHeight}px`;
}

/** Returns the index of the system or metric that is selected for `figure`, or undefined if it has no menu. */
function getSelectedIndex(figure) {
  const container = figure.classList.contains("by-system") ? figure.closest("section") : figure;
  return container.querySelector("select.system, select.metric")?.selectedIndex;
}

/**
 * Applies the current selection to the chart of `figure`, and returns its Vega view. Embeds the chart first if it is
 * new or the width has changed.
 */
async function updateChart(figure) {
  const section = figure.closest("section");
  const sectionWidth = section.clientWidth;
  const previous = chartsByFigure.get(figure);
  if (previous?.sectionWidth !== sectionWidth) {
    previous?.viewPromise.then((view) => view.finalize());
    chartsByFigure.set(figure, { sectionWidth, viewPromise: embedChart(figure, sectionWidth) });
  }
  const chart = chartsByFigure.get(figure);
  const view = (chart.view = await chart.viewPromise);
  const selectedIndex = getSelectedIndex(figure);
  if (selectedIndex !== undefined) view.signal("pick", selectedIndex);
  const filterValues = pageData.charts[figure.dataset.id].usermeta?.filterValues;
  const filterValue = section.querySelector("select.filter")?.value;
  if (filterValues) view.signal("level", Math.max(filterValues.indexOf(filterValue), 0));
  await view.runAsync();
  const svg = figure.querySelector(".chart svg");
  // Vega clips whatever does not fit the width that it was given.
  const width = Number(svg.getAttribute("width")) + measureOverflow(view, svg);
  svg.setAttribute("viewBox", `0 0 ${width} ${svg.getAttribute("height")}`);
  svg.setAttribute("width", width);
  Object.assign(svg.style, { maxWidth: "100%", minWidth: `${MIN_CHART_SCALE * width}px`, height: "auto" });
  return view;
}

/** Returns the number of pixels by which the content of `view` extends past the right edge of its `svg`. */
function measureOverflow(view, svg) {
  const rightEdge = view.padding().left + view.origin()[0] + view.scenegraph().root.bounds.x2;
  return Math.max(Math.ceil(rightEdge) - Number(svg.getAttribute("width")), 0);
}

/** Draws the chart of `figure` for a section of `sectionWidth` pixels, and returns its Vega view. */
async function embedChart(figure, sectionWidth) {
  const spec = structuredClone(pageData.charts[figure.dataset.id]);
  const container = figure.querySelector(".chart");
  const { maxWidth, heightRatio } = spec.usermeta ?? {};
  if (heightRatio) {
    spec.width = Math.min(sectionWidth - 12, maxWidth, MAX_MAP_HEIGHT / heightRatio);
    spec.height = spec.width * heightRatio;
  } else if (maxWidth) {
    const isHalfWidth = maxWidth <= MAX_HALF_WIDTH_CHART_WIDTH && sectionWidth >= MIN_TWO_COLUMN_SECTION_WIDTH;
    spec.width = isHalfWidth ? sectionWidth / 2 - 20 : Math.min(sectionWidth, maxWidth);
    spec.autosize = { type: "fit-x", contains: "padding", resize: true };
    return embedFittedChart(container, spec);
  }
  return embedSpec(container, spec);
}

/**
 * Draws `spec`, whose width includes its labels and legend. If they do not fit, the legend gets a single column, and
 * then the chart gets the width that it needs.
 */
async function embedFittedChart(container, spec) {
  let view = await embedSpec(container, spec);
  const isCramped = () => view.width() < MIN_PLOT_WIDTH || measureOverflow(view, container.querySelector("svg")) > 0;
  if (isCramped() && container.querySelector(".role-legend")) {
    view.finalize();
    spec.config = { ...spec.config, legend: { ...spec.config?.legend, columns: 1 } };
    view = await embedSpec(container, spec);
  }
  if (view.width() < MIN_PLOT_WIDTH) {
    view.finalize();
    view = await embedSpec(container, { ...spec, width: MIN_PLOT_WIDTH, autosize: { type: "pad", resize: true } });
  }
  return view;
}

async function embedSpec(container, spec) {
  const { view } = await vegaEmbed(container, structuredClone(spec), {
    actions: false,
    ast: true, // interprets expressions, because the Content-Security-Policy forbids eval
    renderer: "svg",
    mode: "vega-lite",
    defaultStyle: false,
    tooltip: (handler, event, item, text) => setTooltip(text, event?.clientX, event?.clientY),
  });
  return view;
}

/** Returns one SVG element of `chart` for each distinct tooltip. */
function listTooltipMarks(chart) {
  const marks = queryAll(chart, "path, line").filter((mark) => mark.__data__?.tooltip);
  return [...new Map(marks.map((mark) => [mark.__data__.tooltip, mark])).values()];
}

/** Moves the focus to the next or previous mark on an arrow key, and clears it on Escape. */
function handleChartKey(event) {
  const step = STEP_BY_KEY[event.key];
  if (step === undefined) return;
  event.preventDefault();
  const marks = listTooltipMarks(event.currentTarget);
  const focusedIndex = marks.findIndex((mark) => mark.classList.contains("focused"));
  clearChartFocus(event.currentTarget);
  if (!step || !marks.length) return;
  const mark = marks.at(focusedIndex < 0 ? Math.min(step, 0) : (focusedIndex + step) % marks.length);
  mark.classList.add("focused");
  mark.scrollIntoView({ block: "nearest", inline: "nearest" });
  const bounds = mark.getBoundingClientRect();
  setTooltip(mark.__data__.tooltip, bounds.right, bounds.bottom);
}

function clearChartFocus(chart) {
  chart.querySelector(".focused")?.classList.remove("focused");
  setTooltip("");
}
