// Connects the page's controls: menus, links, the theme switch and printing.

function addListeners(selector, eventType, handler) {
  for (const element of queryAll(document, selector)) element.addEventListener(eventType, handler);
}

function isDisplayed(figure) {
  return !figure.hidden && !figure.closest("details:not([open])");
}

/** Applies the menus of `section` to its tables and charts. A chart is not drawn until it is displayed. */
function updateSection(section) {
  const filterValue = section.querySelector("select.filter")?.value;
  const systemMenus = queryAll(section, "select.system, select.second-system");
  const systemIndices = systemMenus.map((menu) => menu.selectedIndex);
  if (systemMenus.length === 2) updatePairLabels(...systemMenus);
  for (const figure of queryAll(section, "figure")) {
    if (filterValue !== undefined && "filterValue" in figure.dataset) {
      figure.hidden = figure.dataset.filterValue !== filterValue;
    }
    if (!isDisplayed(figure)) continue;
    if (figure.classList.contains("has-variants")) showVariant(figure, systemIndices);
    if (figure.classList.contains("has-chart")) updateChart(figure).then((view) => updatePrintPanels(figure, view));
    if (figure.classList.contains("table")) updateScrollState(figure.querySelector(".scroll"));
  }
}

function updateAllSections() {
  queryAll(document, "section").forEach(updateSection);
}

/** Labels the two menus as the tables do: the higher-ranked system is A, whichever menu selects it. */
function updatePairLabels(firstMenu, secondMenu) {
  const getRole = (rankDifference) => (rankDifference < 0 ? "is A" : rankDifference > 0 ? "is B" : "");
  const rankDifference = firstMenu.selectedIndex - secondMenu.selectedIndex;
  firstMenu.closest("label").dataset.role = getRole(rankDifference);
  secondMenu.closest("label").dataset.role = getRole(-rankDifference);
}

/** Selects the system at `index` in every section. A second system menu moves off that system. */
function selectSystem(index) {
  for (const menu of queryAll(document, "select.system")) {
    menu.selectedIndex = index;
    const secondMenu = menu.closest("section").querySelector("select.second-system");
    if (secondMenu?.selectedIndex === index) secondMenu.selectedIndex = index === 0 ? 1 : 0;
  }
}

/** Selects `value` in every filter menu that has it. */
function selectFilterValue(value) {
  for (const menu of queryAll(document, "select.filter")) {
    if ([...menu.options].some((option) => option.value === value)) menu.value = value;
  }
}

function handleMenuChange({ target: menu }) {
  if (menu.matches(".system")) selectSystem(menu.selectedIndex);
  if (menu.matches(".filter")) selectFilterValue(menu.value);
  updateAllSections();
}

/** Scrolls to the element `id`, after expanding its section and selecting its filter value. */
function revealElement(id) {
  const target = document.getElementById(id);
  const section = target?.closest("section");
  if (!section) return;
  const collapsible = section.querySelector(".collapsible");
  if (collapsible) collapsible.open = true;
  const filterMenu = section.querySelector("select.filter");
  if (filterMenu && target.dataset.filterValue) filterMenu.value = target.dataset.filterValue;
  updateSection(section);
  section.querySelector(".collapsible > summary")?.focus({ preventScroll: true });
  target.scrollIntoView();
  // Charts change the layout once they are drawn.
  Promise.all([...chartsByFigure.values()].map((chart) => chart.viewPromise)).then(() => target.scrollIntoView());
}

function handleLinkClick(event) {
  const link = event.currentTarget;
  const href = link.getAttribute("href");
  // MLflow loads the page from memory into an iframe, where relative links do not resolve.
  const isInMemory = ["blob:", "about:"].includes(location.protocol);
  if (isInMemory) event.preventDefault();
  if (isInMemory || href.startsWith("#")) revealElement(link.dataset.anchor ?? href.slice(1));
}

function setDarkMode(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  document.getElementById("theme").setAttribute("aria-pressed", isDark);
}

/** Follows the operating system's color scheme, and connects the switch that overrides it. */
function initializeTheme() {
  const darkScheme = matchMedia("(prefers-color-scheme: dark)");
  setDarkMode(darkScheme.matches);
  darkScheme.addEventListener("change", () => {
    if (!matchMedia("print").matches) setDarkMode(darkScheme.matches);
  });
  addListeners("#theme", "click", () => setDarkMode(!document.documentElement.classList.contains("dark")));
}

/** Expands all sections and splits tall charts for the duration of printing. The menus keep their selections. */
function initializePrinting() {
  let collapsedElements = [];
  addEventListener("beforeprint", () => {
    collapsedElements = queryAll(document, "details:not([open])");
    for (const details of collapsedElements) details.open = true;
    isPrinting = true;
    // Firefox copies the page before any promise settles, so the charts that are already drawn are split at once.
    for (const [figure, { view }] of chartsByFigure) if (view && isDisplayed(figure)) updatePrintPanels(figure, view);
    updateAllSections();
  });
  addEventListener("afterprint", () => {
    isPrinting = false;
    for (const panels of queryAll(document, ".print-panels")) panels.remove();
    for (const details of collapsedElements) details.open = false;
  });
}

function initializePage() {
  addListeners(".columns button", "click", ({ currentTarget }) => toggleSortOrder(currentTarget.parentNode));
  addListeners(".copy", "click", ({ currentTarget }) => copySource(currentTarget));
  addListeners(".scroll", "scroll", ({ currentTarget }) => updateScrollState(currentTarget));
  addListeners("select", "change", handleMenuChange);
  addListeners(".collapsible", "toggle", ({ currentTarget }) => updateSection(currentTarget.closest("section")));
  addListeners(".chart", "keydown", handleChartKey);
  addListeners(".chart", "blur", ({ currentTarget }) => clearChartFocus(currentTarget));
  addListeners("a", "click", handleLinkClick);
  initializePrinting();

  updateAllSections();
  revealElement(location.hash.slice(1));
  addEventListener("hashchange", () => revealElement(location.hash.slice(1)));
  let previousWidth = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth === previousWidth) return;
    previousWidth = innerWidth;
    updateAllSections();
  });
}

initializeTheme();
addEventListener("DOMContentLoaded", initializePage); // the Vega bundle follows this script
