// One task's page.
"use strict";

// Structure and code only. HTML, links, images and emphasis stay as they were typed, `__init__` included.
const markdown = markdownit("zero").enable(["heading", "fence", "code", "list", "blockquote", "backticks", "newline"]);
const CHECK_NAMES = new Map([["nop", "Without the fix"], ["oracle", "With the fix"]]);
const checkName = (name) => CHECK_NAMES.get(name) ?? sentence(name);
const REWARDS = { binary: "all or nothing", fraction: "partial credit" };

async function loadPage(task) {
  const page = (await load(`tasks/${Math.floor(task.page / catalog.shard)}`))[task.page];
  page.tests ??= await load(`tasks/${task.page}-tests`);
  // Only this workspace's ledger knows how long a task took.
  if (task.dataset === catalog.own && page.evidence) page.seconds = (await load("pulls")).seconds[task.id];
  return page;
}

async function taskView(state) {
  const back = el("a.back", { href: linkTo({ task: null, in: null }) }, "← All tasks");
  const task = tasks.find(({ id, dataset }) => id === state.get("task") && dataset === Number(state.get("in")));
  if (!task) return [back, el("p.card.empty", "This site has no such task.")];
  const page = await loadPage(task).catch(() => null);
  if (!page) return [back, loadFailure("This task's page")];
  return [
    back,
    el("h1", { tabIndex: -1 }, task.title ?? task.id),
    el("p.byline", el("span.id", task.id), difficultyBadge(task),
      [...new Set([task.category, ...page.tags])].filter(Boolean).map((tag) => el("span.tag", tag))),
    rejectionOf(task) ? el("p.card.rejected", `Rejected: ${rejectionOf(task).note}`) : "",
    el("div.columns",
      el("div.stack", instructionCard(task, page), testsCard(page), solutionCards(page)),
      el("div.stack", provenanceCard(task, page), difficultyCard(page), checksCard(task, page))),
  ];
}

function instructionCard(task, page) {
  const heading = `# ${task.title}\n`;
  const instruction = (page.instruction.startsWith(heading) && page.instruction.slice(heading.length).trim()) || page.instruction;
  return card("Instruction", instruction ? el("div.prose", { innerHTML: markdown.render(instruction) }) : missing());
}

const definitions = (pairs) => el("dl", pairs.flatMap(([term, value]) => [el("dt", term), el("dd", value ?? missing())]));

function provenanceCard(task, { provenance: from, seconds }) {
  const commit = (hash) => hash && el("code", { title: hash }, hash.slice(0, 12));
  return card("Provenance", definitions([
    ["Dataset", catalog.datasets[task.dataset]],
    ["Repository", task.repository],
    ["Pull request", from.pr_number && `#${from.pr_number}`],
    ["Merged", from.merged_at?.slice(0, 10)],
    ["Base commit", commit(from.base_commit)],
    ["Merge commit", commit(from.merge_commit)],
    ["Time to make", seconds && duration(seconds)],
    ["Licence", from.license],
    ["Instruction", from.instruction_source === "model" ? "model-written" : from.instruction_source],
    ...([from.tagged_by, from.instruction_source].includes("model") ? [["Tags", "model-labelled"]] : []),
  ]));
}

function difficultyCard({ dimensions }) {
  if (!dimensions) return card("Score by dimension", missing());
  const rows = Object.entries(dimensions).map(([name, value]) => {
    const fill = el("i");
    fill.style.width = `${(value / 5) * 100}%`;
    return el("div.dimension", el("span", sentence(name)), el("span.track", fill), el("b", value.toFixed(1)));
  });
  return card("Score by dimension", rows, el("p.note", "Each from 1 to 5, by the size of the fix, tests and instruction."));
}

const testsCard = ({ tests }) => card("Tests", tests.length ? tests.map((group, position) => nameList(group, !position)) : missing());

function checksCard(task, { evidence, not_verified, reward, solving }) {
  const rows = new Map([
    ["Verified", [not_verified ?? evidence?.verified_at.slice(0, 10)]],
    ["Reward", [REWARDS[reward]]],
    ["Test strength", [task.strength === null ? null : percent(task.strength)]],
  ]);
  if (solving) {
    const trials = solving.trials && `in ${plural(solving.trials, "trial")}`;
    rows.set("Solve rate", [percent(solving.rate), trials, solving.solver && `by ${solving.solver}`]);
  }
  if (task.reward_varies) rows.get("Reward").push("It has varied for one patch.");
  for (const [name, lines] of Object.entries(evidence?.checks ?? {})) {
    const term = checkName(name);
    rows.set(term, [...(rows.get(term) ?? []), ...lines]);
  }
  const shown = (lines) => (lines.some(Boolean) ? lines.filter(Boolean).map((line) => el("div", line)) : null);
  return card("Checks", definitions([...rows].map(([term, lines]) => [term, shown(lines)])));
}

function solutionCards(page) {
  if (!("patch" in page)) return el("p.note", "The fix and the hidden test code are left out of this site.");
  const line = (text) => el(`span.${{ "+": "added", "-": "removed", "@": "hunk" }[text[0]] ?? "same"}`, `${text}\n`);
  const diff = (text) => (text ? el("pre.diff", { tabIndex: 0 }, text.trimEnd().split("\n").map(line)) : missing());
  return [card("Fix", diff(page.patch)), card("Hidden tests", diff(page.test_patch))];
}
