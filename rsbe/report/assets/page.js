"use strict";

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const { corpus, earlier } = JSON.parse(one("#data").textContent);
const COLUMNS = `review_key review_id product_id reviewer_id date rating scored_text label
  case_id case_label case_reviews label_source corpus`.split(/\s+/);
const cases = all(".case");
const reviews = all("article");

// Marks. Each review has at most one, under its key. A mark on a case is kept in the marks of its reviews.

const VERDICTS = { f: "fake", g: "genuine", u: "unsure" };
const named = (cells) => Object.fromEntries(cells.map((cell, position) => [COLUMNS[position], cell]));
const earlierRows = new Map(earlier.map((cells) => [cells[0], named(cells)]));
const marks = new Map();

function loadMarks() {
  for (const [key, row] of earlierRows) marks.set(key, { ...row, isOwn: row.label !== row.case_label });
  try {
    for (const { dataset } of reviews) {
      const stored = JSON.parse(localStorage.getItem(`rsbe:${dataset.key}`));
      const decided = earlierRows.get(dataset.key)?.label;
      // A decision that came in after this browser's mark was made is the newer one.
      const isCurrent = !decided || decided === stored?.replaces || decided === stored?.label;
      if (stored && isCurrent) marks.set(dataset.key, stored);
    }
  } catch {
    one("#unsaved").hidden = false;
  }
}

function saveMark(key, mark) {
  marks.set(key, mark);
  try {
    localStorage.setItem(`rsbe:${key}`, JSON.stringify({ ...mark, replaces: earlierRows.get(key)?.label }));
  } catch {
    one("#unsaved").hidden = false;
  }
}

const markOf = (review) => marks.get(review.dataset.key) ?? {};

/** The mark on a case. One that was made before it grew does not count. */
function caseLabel(card) {
  const { id, size } = card.dataset;
  const covers = (mark) => mark.case_id === id && mark.case_label && mark.case_reviews >= Number(size);
  const members = all("article", card).map(markOf);
  return (members.every(({ label }) => label) && members.find(covers)?.case_label) || "";
}

const caseCells = (card, label) =>
  card ? { case_id: card.dataset.id, case_label: label, case_reviews: Number(card.dataset.size) } : {};

/** Marks a case, or takes the same mark off again. Reviews that have a mark of their own keep it. */
function markCase(card, verdict) {
  const label = caseLabel(card) === verdict ? "" : verdict;
  const members = all("article", card);
  for (const review of members) {
    const mark = markOf(review);
    const isOwn = Boolean(mark.isOwn) && members.length > 1;
    saveMark(review.dataset.key, { label: isOwn ? mark.label : label, isOwn, ...caseCells(card, label) });
  }
}

/** Marks a review, or takes its own mark off again, which leaves it with its case's. */
function markReview(review, verdict) {
  const card = review.closest(".case");
  const inherited = card ? caseLabel(card) : "";
  const mark = markOf(review);
  const isOwn = !(mark.isOwn && mark.label === verdict);
  saveMark(review.dataset.key, { label: isOwn ? verdict : inherited, isOwn, ...caseCells(card, inherited) });
}

function mark(element, verdict) {
  const target = element.closest("article, .case");
  if (!target) return;
  const card = target.closest(".case");
  if (target === card || card?.dataset.size === "1") markCase(card, verdict);
  else markReview(target, verdict);
  showMarks();
}

function showMarks() {
  for (const card of cases) {
    const labels = all("article", card).map((review) => markOf(review).label);
    const marked = labels.filter(Boolean).length;
    const verdict = caseLabel(card) || (labels.every((label) => label === labels[0]) && labels[0]);
    card.dataset.progress = verdict || (marked ? "some" : "none");
    one("output", card).value = verdict ? `Marked ${verdict}` : marked ? `${marked} of ${labels.length} marked` : "";
  }
  for (const group of all("details[open] .verdicts")) {
    const target = group.closest("article, .case");
    const label = target.matches(".case") ? caseLabel(target) : markOf(target).label;
    for (const button of group.children) button.setAttribute("aria-pressed", button.value === label);
  }
  one("#decided").textContent = [...marks.values()].filter(({ label }) => label).length;
}

/** Buttons are added only on opening, which keeps a large page small and quick. */
function addButtons(section) {
  if (one(".verdicts", section)) return;
  for (const holder of all(".decide, article", section)) holder.append(one("#buttons").content.cloneNode(true));
  for (const review of all("article", section)) review.tabIndex = -1;
}

// The download

// The guard of rsbe/io/formulas.py, which a test holds this to. Python's \s, \d and \w are spelled out.
const SIGN = String.raw`[=+\-@＝＋－＠]`;
const SPACE = String.raw`\p{White_Space}\x1c-\x1f`;
const pattern = (source, flags = "") => new RegExp(source, `u${flags}`);
const AT_START = pattern(String.raw`^'*(?:[\t\r]|[${SPACE}]*${SIGN}[${SPACE}]*[^${SPACE}])`);
const NUMBER = pattern(String.raw`^'*[${SPACE}]*[+\-]?[.,]?\p{Nd}[\p{Nd}.,]*(?:[eE][+\-]?\p{Nd}+)?%?[${SPACE}]*$`);
const INSIDE = pattern(String.raw`[;\t](?='*[ "]*${SIGN})|[\r\n](?='*[ "]*(?:[=＝]|${SIGN}[\p{L}\p{N}_.]+[\(\|]))`, "g");

const inert = (text) => (AT_START.test(text) && !NUMBER.test(text) ? `'${text}` : text).replace(INSIDE, "$&'");
const csvLine = (cells) => cells.map((cell) => `"${inert(String(cell ?? "")).replaceAll('"', '""')}"`).join(",") + "\r\n";

function reviewCells(review) {
  const cell = (selector) => one(selector, review)?.textContent;
  return {
    review_id: cell(".id"),
    product_id: cell(".product"),
    reviewer_id: cell(".reviewer"),
    date: cell("time"),
    rating: cell(".rating"),
    scored_text: cell("p"),
  };
}

function download() {
  const shown = new Map(reviews.map((review) => [review.dataset.key, review]));
  const rows = [...marks].filter(([, { label }]) => label).map(([key, mark]) => ({
    ...mark,
    ...(shown.has(key) && reviewCells(shown.get(key))),
    review_key: key,
    label_source: "queue",
    corpus,
  }));
  const lines = [COLUMNS, ...rows.map((row) => COLUMNS.map((column) => row[column]))].map(csvLine);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  link.download = "decisions.csv";
  link.click();
}

// The queue

let followed = null; // the product or reviewer whose cases alone are listed
const searchable = new Map();

function isListed(card) {
  const [kind, progress] = [one("#kind").value, one("#progress").value];
  const words = one("#search").value.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length && !searchable.has(card)) {
    const parts = all(".sentence, article, .numbers p", card);
    searchable.set(card, parts.map((part) => part.textContent).join(" ").toLowerCase());
  }
  return (
    (!kind || card.dataset.kind === kind) &&
    (!progress || card.dataset.progress === progress) &&
    (!followed || all(`.${followed.role}`, card).some((name) => name.textContent === followed.name)) &&
    words.every((word) => searchable.get(card).includes(word))
  );
}

function filter() {
  for (const card of cases) card.hidden = !isListed(card);
  const listed = cases.filter((card) => !card.hidden).length;
  const whose = followed ? `, with ${followed.role} ${followed.name}` : "";
  one("#listed").textContent = `${listed} of ${cases.length} listed${whose}.`;
  one("#reset").hidden = listed === cases.length && !followed;
}

function sort() {
  const key = one("#order").value;
  one("#queue").append(...[...cases].sort((a, b) => b.dataset[key] - a.dataset[key]));
}

function listOnly(name) {
  followed = name;
  for (const control of all("#search, #kind, #progress")) control.value = "";
  filter();
}

function follow(link) {
  listOnly({ role: link.className, name: link.textContent });
  for (const card of cases) card.open = false;
  one("main").scrollIntoView();
}

function open(card) {
  listOnly(null);
  card.open = true;
  one("summary", card).focus();
  card.scrollIntoView();
}

/** Moves the focus through the listed cases, and the reviews of the open ones. */
function move(step) {
  const stops = all(".case:not([hidden]) > summary, #flagged > summary, details[open]:not([hidden]) > article");
  const focused = document.activeElement;
  const here = focused.closest("article") ?? focused.closest(".case, #flagged")?.firstElementChild;
  stops[here ? stops.indexOf(here) + step : 0]?.focus();
}

function onClick(event) {
  const button = event.target.closest(".verdicts button");
  const link = event.target.closest("a[href^='#']");
  if (button) mark(button, button.value);
  if (!link) return;
  event.preventDefault();
  if (link.closest("article")) follow(link);
  else open(one(link.hash));
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.key === "j" || event.key === "k") move(event.key === "j" ? 1 : -1);
  else if (event.key === "/") one("#search")?.focus();
  else if (event.key in VERDICTS && !event.repeat) mark(event.target, VERDICTS[event.key]);
  else return;
  event.preventDefault();
}

function onToggle({ target }) {
  if (!target.open || !target.matches(".case, #flagged")) return;
  addButtons(target);
  showMarks();
}

function refresh() {
  loadMarks();
  showMarks();
}

if (one("#toolbar")) {
  document.body.classList.add("has-script");
  refresh();
  addEventListener("storage", refresh);
  addEventListener("click", onClick);
  addEventListener("keydown", onKey);
  document.addEventListener("toggle", onToggle, true);
  one("#download").addEventListener("click", download);
}
if (cases.length) {
  filter();
  for (const control of all("#search, #kind, #progress")) control.addEventListener("input", filter);
  one("#order").addEventListener("input", sort);
  one("#reset").addEventListener("click", () => listOnly(null));
}
