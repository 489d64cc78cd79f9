// The tasks, the facets that divide them, and the state that the URL's fragment holds.
"use strict";

const catalog = curatorData.catalog;
const comparing = catalog.datasets.length > 1;

const tasks = (catalog.columns.id ?? []).map((_, position) => {
  const task = {};
  for (const name in catalog.columns) task[name] = catalog.columns[name][position];
  return task;
});

const SCORE_BANDS = Array.from({ length: 9 }, (_, step) => `${step + 1}–${step + 2}`);
const STRENGTH_BANDS = ["0–24%", "25–49%", "50–74%", "75–99%", "100%"];
const SOLVE_BANDS = ["never", "seldom", "sometimes", "often", "always"];
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

// `order` fixes a facet's bars. Without it, the most frequent values are drawn.
const FACETS = [
  { key: "score", title: "Difficulty score", order: SCORE_BANDS, upright: true,
    tint: (code) => (code <= 3 ? "easy" : code <= 6 ? "medium" : "hard"),
    of: (task) => (task.score === null ? null : SCORE_BANDS[clamp(Math.ceil(task.score) - 2, 0, 8)]) },
  { key: "difficulty", title: "Difficulty", order: LEVELS, upright: true, tint: (code) => LEVELS[code - 1] },
  { key: "strength", title: "Test strength", order: STRENGTH_BANDS, upright: true,
    hint: "It is the share of partial fixes that the tests catch.",
    of: (task) => (task.strength === null ? null : STRENGTH_BANDS[clamp(Math.floor(task.strength * 4), 0, 4)]) },
  { key: "language", title: "Language" },
  { key: "area", title: "Area" },
  { key: "category", title: "Category", upright: true },
  { key: "repository", title: "Repository" },
  { key: "topic", title: "Topic" },
  { key: "bug_class", title: "Bug class" },
  ...(tasks.some((task) => task.solved) ? [{ key: "solved", title: "Solved", order: SOLVE_BANDS, upright: true }] : []),
].map(encode);

const datasetFacet = encode({ key: "dataset", title: "Dataset", of: (task) => catalog.datasets[task.dataset] });
const ALL_FACETS = [...FACETS, datasetFacet];

/** Gives each value a small number, so that a filter is one pass over typed arrays. Code 0 is "missing". */
function encode(facet) {
  const codeOf = new Map(["", ...(facet.order ?? [])].map((value, code) => [value, code]));
  const codes = Int32Array.from(tasks, (task) => {
    const value = (facet.of ? facet.of(task) : task[facet.key]) ?? "";
    if (!codeOf.has(value)) codeOf.set(value, codeOf.size);
    return codeOf.get(value);
  });
  return { ...facet, codes, codeOf, values: [...codeOf.keys()] };
}

const SEARCHED = ["id", "title", "repository", "language", "area", "topic", "bug_class", "category", "difficulty", "other_tags"];
const haystacks = tasks.map((task) => SEARCHED.map((key) => task[key]).join(" ").toLowerCase());

/**
 * The tasks that pass every filter, and each facet's counts by dataset and code.
 * A facet ignores its own filter, so that its other bars stay there to be chosen.
 */
function select(state) {
  const words = (state.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const filters = ALL_FACETS.filter((facet) => state.has(facet.key))
    .map((facet) => ({ facet, code: facet.codeOf.get(state.get(facet.key)) }));
  const counts = FACETS.map((facet) => catalog.datasets.map(() => new Int32Array(facet.values.length)));
  const matches = [];
  for (let position = 0; position < tasks.length; position++) {
    let failures = 0;
    let failed = null;
    for (const word of words) if (!haystacks[position].includes(word)) failures += 2;
    for (const { facet, code } of filters) {
      if (facet.codes[position] === code) continue;
      failures++;
      failed = facet;
    }
    if (failures > 1) continue;
    if (!failed) matches.push(tasks[position]);
    const { dataset } = tasks[position];
    for (let index = 0; index < FACETS.length; index++) {
      if (!failed || failed === FACETS[index]) counts[index][dataset][FACETS[index].codes[position]]++;
    }
  }
  return { matches, counts };
}

const readState = () => new URLSearchParams(location.hash.slice(1));

/** The fragment for the present state with `changes`. Null removes a key. */
function linkTo(changes) {
  const state = readState();
  for (const [key, value] of Object.entries(changes)) value === null ? state.delete(key) : state.set(key, value);
  return `#${state}`;
}

function setFilter(key, value) {
  location.hash = linkTo({ [key]: value, page: null });
}

const toggleFilter = (key, value) => setFilter(key, readState().get(key) === value ? null : value);
