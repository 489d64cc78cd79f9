// Draws the view that the URL's fragment names.
"use strict";

const OTHER_TABS = new Map([["checks", showChecks], ["pipeline", showPipeline]]);
const facetCards = FACETS.map((facet) => new FacetCard(facet));
let shownView = null;
let listPlace = null;

function showTasks(state) {
  const { matches, counts } = select(state);
  const asShares = comparing && state.get("as") !== "counts";
  byId("search").value = state.get("q") ?? "";
  byId("share").checked = asShares;
  byId("matches").textContent = plural(matches.length, "task");
  byId("summary").replaceChildren(comparing ? summaryTable(matches, state) : summaryTiles(matches));
  byId("chips").replaceChildren(...filterChips(state));
  byId("list").replaceChildren(...taskList(matches, state));
  // A search is for the list, so the charts make way for it.
  byId("facets").hidden = !tasks.length || Boolean(state.get("q"));
  byId("share-switch").hidden = !comparing || byId("facets").hidden;
  if (!byId("facets").hidden) facetCards.forEach((each, index) => each.update(counts[index], state, asShares));
}

function switchTo(view) {
  if (view === shownView) return;
  if (shownView === "tasks") listPlace = { top: scrollY, focus: document.activeElement };
  for (const name of ["tasks", "task", ...OTHER_TABS.keys()]) byId(`view-${name}`).hidden = name !== view;
  byId("tab-tasks").ariaCurrent = OTHER_TABS.has(view) ? null : "page";
  for (const name of OTHER_TABS.keys()) byId(`tab-${name}`).ariaCurrent = name === view ? "page" : null;
  scrollTo(0, view === "tasks" && listPlace ? listPlace.top : 0);
  shownView = view;
}

async function render() {
  const [state, hash] = [readState(), location.hash];
  byId("tab-tasks").href = linkTo({ view: null, task: null, in: null });
  for (const view of OTHER_TABS.keys()) byId(`tab-${view}`).href = linkTo({ view, task: null, in: null });
  if (state.has("task")) {
    const content = await taskView(state);
    if (hash !== location.hash) return;
    byId("view-task").replaceChildren(...content);
    switchTo("task");
    byId("view-task").querySelector("h1")?.focus();
  } else if (OTHER_TABS.has(state.get("view"))) {
    switchTo(state.get("view"));
    OTHER_TABS.get(shownView)(byId(`view-${shownView}`));
  } else {
    const focused = shownView === "task" ? listPlace?.focus : document.activeElement;
    switchTo("tasks");
    showTasks(state);
    if (focused) restoreFocus(focused);
  }
}

/** A control that was drawn again is found by its id. Where it is gone, the nearest one in the toolbar takes over. */
function restoreFocus(control) {
  const next = control.isConnected ? control : byId(control.id) ?? document.querySelector(".chip") ?? byId("jump");
  next.focus({ preventScroll: true });
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = theme === "dark" ? "Light theme" : "Dark theme";
  render();
}

/** Some browsers refuse storage to a file. The theme then lasts for the visit. */
function storedTheme(theme) {
  try {
    if (theme) localStorage.setItem("curator-theme", theme);
    return localStorage.getItem("curator-theme");
  } catch {
    return theme;
  }
}

function onKey(event) {
  if (event.key === "Escape" && shownView === "task") location.hash = linkTo({ task: null, in: null });
  if (event.key === "/" && shownView === "tasks" && !event.target.matches("input, select")) {
    event.preventDefault();
    byId("search").focus();
  }
}

function start() {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const followSystem = () => setTheme(storedTheme() ?? (dark.matches ? "dark" : "light"));
  const leftOut = catalog.left_out ? ` Entries that could not be read, and are left out: ${number(catalog.left_out)}.` : "";
  byId("about").textContent = `Built by Curator on ${catalog.built_at.slice(0, 16).replace("T", " at ")} UTC.${leftOut}`;
  byId("facets").append(...facetCards.map((each) => each.node));
  byId("share").onchange = ({ target }) => setFilter("as", target.checked ? null : "counts");
  byId("search").oninput = ({ target }) => location.replace(linkTo({ q: target.value || null, page: null }));
  byId("jump").onclick = goToList;
  byId("theme").onclick = () => setTheme(storedTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark"));
  // The toolbar grows with its chips, and whatever is scrolled to must stay below it.
  const toolbar = document.querySelector(".toolbar");
  new ResizeObserver(() => byId("view-tasks").style.setProperty("--toolbar", `${toolbar.offsetHeight}px`)).observe(toolbar);
  addEventListener("hashchange", render);
  addEventListener("keydown", onKey);
  dark.addEventListener("change", followSystem);
  followSystem();
}

start();
