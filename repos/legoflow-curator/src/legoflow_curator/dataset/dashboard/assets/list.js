// The sortable, paged list of the selected tasks.
"use strict";

const PAGE_SIZE = 25;

const taskLink = (task) => linkTo({ task: task.id, in: task.dataset });
const optional = (key) => (task) => task[key] ?? dash();

const COLUMNS = [
  { key: "id", title: "Task", cell: (task) => [
    el("a", { href: taskLink(task), id: `task-${task.page}` }, task.title ?? task.id),
    el("span.id", comparing && el(`i.swatch.${seriesName(task.dataset)}`, { title: catalog.datasets[task.dataset] }), task.id,
      rejectionOf(task) && el("b.rejected", " rejected")),
  ] },
  { key: "language", title: "Language", cell: optional("language"), minor: true },
  { key: "topic", title: "Topic", cell: optional("topic"), minor: true },
  { key: "bug_class", title: "Bug class", cell: optional("bug_class"), minor: true },
  { key: "strength", title: "Strength", cell: (task) => (task.strength === null ? dash() : percent(task.strength)), minor: true },
  { key: "score", title: "Difficulty", cell: difficultyBadge },
];

/** `sort` is a column's key, with a leading minus for descending. Missing values come last either way. */
function sorted(selection, sort) {
  const key = sort.replace(/^-/, "");
  if (!COLUMNS.some((column) => column.key === key)) return selection;
  const direction = key === sort ? 1 : -1;
  return [...selection].sort(({ [key]: a }, { [key]: b }) =>
    a === b ? 0 : a === null ? 1 : b === null ? -1 : a < b ? -direction : direction);
}

function goToList() {
  byId("list").focus({ preventScroll: true });
  byId("list").scrollIntoView();
}

function turnTo(page) {
  location.hash = linkTo({ page });
  goToList();
}

function taskList(selection, state) {
  if (!selection.length) {
    const advice = tasks.length ? el("a", { href: "#" }, "Clear the filters") : el("small", "Run create, then publish.");
    return [el("p.empty", tasks.length ? "No task matches." : "No tasks yet.", advice)];
  }
  const sort = state.get("sort") ?? "";
  const pages = Math.ceil(selection.length / PAGE_SIZE);
  const page = clamp(parseInt(state.get("page")) || 1, 1, pages);
  const first = (page - 1) * PAGE_SIZE;
  const rows = sorted(selection, sort).slice(first, first + PAGE_SIZE);
  const cell = (tag, column, ...content) => el(column.minor ? `${tag}.minor` : tag, ...content);
  const heading = (column) => {
    const ariaSort = { [column.key]: "ascending", [`-${column.key}`]: "descending" }[sort] ?? "none";
    const onclick = () => setFilter("sort", ariaSort === "ascending" ? `-${column.key}` : column.key);
    return cell("th", column, { scope: "col", ariaSort }, el("button.plain", { id: `sort-${column.key}`, onclick }, column.title));
  };
  const turn = (id, to) => el("button", { id, disabled: to < 1 || to > pages, onclick: () => turnTo(to) }, sentence(id));
  return [
    el("table.tasks",
      el("thead", el("tr", COLUMNS.map(heading))),
      el("tbody", rows.map((task) => el("tr", COLUMNS.map((column) => cell("td", column, column.cell(task))))))),
    el("div.pager", el("span.note", `${number(first + 1)}–${number(first + rows.length)} of ${number(selection.length)}`),
      pages > 1 && [turn("previous", page - 1), turn("next", page + 1)]),
  ];
}
