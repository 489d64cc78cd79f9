// What the gates found in the site's tasks, and the tasks that the user rejected.
"use strict";

const rejections = new Map(curatorData.rejections.map((each) => [each.id, each]));
const rejectionOf = (task) => rejections.get(task.id.toLowerCase());

async function showChecks(view) {
  const found = await load("gates").catch(() => null);
  view.replaceChildren(
    el("h1.unseen", "Checks"),
    el("div.stack", rejectionsCard(), variesCard(), found ? [gatesCard(found), leftOutCard(found)] : loadFailure("What the gates found")));
}

function rejectionsCard() {
  const entry = ({ id, note, rejected_at }) => el("li", el("span.id", `${id}, on ${rejected_at.slice(0, 10)}`), el("div", note));
  return card("Rejected tasks", rejections.size
    ? el("ul.rejections", { tabIndex: 0, ariaLabel: "Rejected tasks" }, [...rejections.values()].map(entry))
    : el("p.note", "None. The reject command keeps a task out of every later dataset."));
}

function variesCard() {
  const names = tasks.filter((task) => task.reward_varies).map((task) => task.id);
  const note = "analyze saw one patch get two rewards";
  return names.length > 0 && card("Rewards that vary", nameList({ title: "Tasks", note, names }, true));
}

function gatesCard({ outcomes, gates }) {
  if (!gates.length) return card("Gates", el("p.note", "No task here carries Curator's evidence."));
  const rows = gates.map(({ name, counts }) => [checkName(name), ...outcomes.map((word) => counts[word] && number(counts[word]))]);
  const lists = gates.flatMap(({ name, named }) =>
    Object.entries(named).map(([word, names]) => nameList({ title: `${checkName(name)}: ${word.toLowerCase()}`, names })));
  return card("Gates", figures(["Gate", ...outcomes], rows), lists,
    el("p.note", "A pull request that a gate rejected gave no task. It is under Pipeline, with the reason."));
}

function leftOutCard({ left_out }) {
  const row = ({ code, meaning, tests, tasks }) => [el("span", code, el("div.note", meaning)), number(tests), number(tasks)];
  return left_out.length > 0 && card("Tests that are not graded", figures(["Reason", "Tests", "Tasks"], left_out.map(row)));
}
