// The rows that a list has loaded, and those that are selected.
// Only the server writes a row. What is on its way there is laid over the rows as they are drawn.
// A row stays in its place once it is shown, whatever its answer or the model does.

import { listen, outbox } from "./outbox.js";
import { call } from "./server.js";
import { counted } from "./words.js";

const REASONS_AT_ONCE = 30; // rows, which are one page of the list
const ROW_ACTIONS = ["answer", "add tag", "remove tag", "confirm"];

export class Rows {
  all = [];
  total = null; // of the rows that match
  hasMore = false;
  problem = null;
  held = null; // the row under the user's hand, where the model's guess must not change
  selected = new Map(); // each row's id, and the revision at which the user saw it
  #search;
  #revision = 0; // that the rows are from
  #shared = []; // the labels that all the selected rows have, of those that are not loaded
  #saved = []; // actions that the server has done since that revision
  #queue = Promise.resolve();
  #more = null;

  constructor(session, onChange, signal) {
    Object.assign(this, { session, onChange, question: session.question.id, path: session.path });
    listen((item, reply) => {
      if (item && this.#isAboutRows(item)) this.#saved.push({ ...item, revision: reply.revision });
      onChange({});
    }, signal);
  }

  get order() {
    return this.#search.order;
  }

  get isBlind() {
    return this.order === "audit";
  }

  /** Whether these are all of a find question's unchecked rows, the likeliest first. */
  get #isRanking() {
    const { order, words, label, confidence, decided_by, file } = this.#search;
    const isFiltered = words || label || confidence || file !== null;
    return order === "likeliest" && !isFiltered && [null, "unchecked"].includes(decided_by);
  }

  /** Starts afresh. If that fails, the old rows go, since they are not those of this search. */
  find(search = this.#search) {
    this.#search = { ...search };
    this.selected.clear();
    return this.#load("more", () => 0);
  }

  loadMore() {
    this.#more ??= this.#load("more", () => this.all.length).finally(() => (this.#more = null));
    return this.#more;
  }

  /** Puts the rows in order again, after the first `countKept()` of them. */
  reorder(countKept) {
    return this.#load("more", countKept);
  }

  refresh() {
    return this.#load("shown", () => this.all.length);
  }

  /** One request at a time, so that an older reply never overwrites a newer. */
  #load(which, countKept) {
    const search = this.#search;
    this.#queue = this.#queue.then(async () => {
      if (search !== this.#search) return false;
      const shown = this.all.slice(0, countKept()).map(({ row }) => row);
      const body = { ...search, shown, selected: this.#listUnloaded() };
      const found = await call("POST", `${this.path}/rows/${which}`, body).catch((error) => error);
      if (search !== this.#search) return false;
      const kept = this.all.slice(0, countKept());
      this.problem = found instanceof Error ? found.message : null;
      if (!this.problem) this.#take(found, kept);
      else if (!kept.length) Object.assign(this, { all: [], total: null, hasMore: false });
      this.onChange({ isNew: !kept.length });
      this.#explain();
      return !this.problem;
    });
    return this.#queue;
  }

  #take({ rows, revision, total, more, shared }, kept) {
    const fresh = new Map(rows.map((row) => [row.row, row]));
    const pending = this.#saved.filter((item) => item.revision <= revision);
    for (const row of kept) {
      const now = fresh.get(row.row) ?? row;
      const isHeld =
        row.row === this.held &&
        row.decided_by !== "waiting" &&
        ["model", "partly"].includes(now.decided_by);
      const shown = this.show(row, pending);
      const labels =
        isHeld && shown.decided_by === now.decided_by
          ? withSentiments(shown.labels, now.labels)
          : now.labels;
      Object.assign(row, { labels, decided_by: now.decided_by });
      fresh.delete(row.row);
    }
    // `seen` stays as it was loaded, so another window's answer is never replaced without a word.
    const added = [...fresh.values()]
      .filter((row) => "text" in row)
      .map((row) => ({ ...row, seen: revision }));
    Object.assign(this, { all: [...kept, ...added], total, hasMore: more });
    this.#revision = revision;
    this.#shared = shared;
    this.#saved = this.#saved.filter((item) => item.revision > revision);
  }

  #listUnloaded() {
    const loaded = new Set(this.all.map(({ row }) => row));
    return [...this.selected.keys()].filter((row) => !loaded.has(row));
  }

  /** Selects the rows that match, and returns how many do. */
  async selectAll() {
    const search = this.#search;
    const found = await call("POST", `${this.path}/rows/all`, search);
    if (search !== this.#search) return 0;
    const selected = new Map(found.rows.map((row) => [row, found.revision]));
    for (const { row, seen } of this.all) if (selected.has(row)) selected.set(row, seen);
    this.selected = selected;
    this.#shared = [];
    await this.refresh();
    return found.total;
  }

  #isAboutRows({ project, action }) {
    return (
      project === this.session.project &&
      action.question === this.question &&
      ROW_ACTIONS.includes(action.do)
    );
  }

  /** The actions that the rows do not show yet, without those that are waiting to be undone. */
  listPending() {
    const { waiting } = outbox;
    const undone = new Set(waiting.map(({ action }) => action.after));
    return [...this.#saved, ...waiting.filter((item) => this.#isAboutRows(item))].filter(
      ({ id }) => !undone.has(id),
    );
  }

  /** The rows of this list's refused actions. */
  listRefused() {
    return new Set(
      outbox.refused
        .filter((item) => this.#isAboutRows(item))
        .flatMap(({ action }) => [...byRow(action).keys()]),
    );
  }

  /** A row as the user should see it. */
  show(row, pending = this.listPending()) {
    let shown = row;
    for (const { action, revision } of pending) {
      if (byRow(action).has(row.row)) {
        shown = { ...shown, ...foresee(shown, action), isUnsaved: !revision };
      }
    }
    return { ...shown, labels: shown.labels.filter(({ label }) => this.session.label(label)) };
  }

  /** The labels that every one of these rows has. */
  findShared(ids) {
    const pending = this.listPending();
    const wanted = new Set(ids);
    const rows = this.all.filter(({ row }) => wanted.has(row));
    if (rows.length < ids.length) {
      // the rest are always acted on together, so one can stand for them
      rows.push({ row: this.#listUnloaded()[0], labels: this.#shared.map((label) => ({ label })) });
    }
    const each = rows.map((row) => this.show(row, pending).labels.map(({ label }) => label));
    return (each[0] ?? []).filter((label) => each.every((labels) => labels.includes(label)));
  }

  /** `what` says in words what the action does to these rows. */
  act(ids, action, what) {
    const loaded = new Map(this.all.map(({ row, seen }) => [row, seen]));
    const seen = ids.reduce(
      (least, row) => Math.min(least, loaded.get(row) ?? this.selected.get(row)),
      this.#revision,
    );
    const which = ids.length === 1 ? this.session.nameRow(ids[0]) : counted(ids.length, "row");
    const how = { audit: this.isBlind, in_turn: this.#isRanking && !this.selected.size };
    this.session.send({ ...action, ...how }, `${which}, ${what}`, seen);
  }

  /** Fetch the words that earned each tag, for the rows whose tags have changed. */
  async #explain() {
    const tags = (row) =>
      row.labels
        .map(({ label }) => label)
        .sort()
        .join();
    const due = this.all
      .filter((row) => (row.explained ?? "") !== tags(row))
      .slice(0, REASONS_AT_ONCE);
    if (!this.session.question?.multi_label || this.isBlind || !due.length) return;
    const asked = due.map(tags);
    const found = await call(
      "POST",
      `${this.path}/reasons`,
      due.map(({ row }) => row),
    ).catch(() => null);
    if (!found) return;
    due.forEach((row, at) => Object.assign(row, { reasons: found[row.row], explained: asked[at] }));
    this.onChange({});
  }
}

const indexes = new WeakMap();

/** An action's rows, each with the labels that it is given, if the action says. */
function byRow(action) {
  if (!indexes.has(action)) {
    indexes.set(
      action,
      new Map(
        action.answers?.map(({ row, labels }) => [row, labels]) ?? action.rows.map((row) => [row]),
      ),
    );
  }
  return indexes.get(action);
}

const withSentiments = (labels, from) =>
  labels.map((each) => ({
    ...each,
    sentiment: from.find(({ label }) => label === each.label)?.sentiment ?? each.sentiment,
  }));

/** How a row will look once the server has done the action. This is only ever drawn, and never sent. */
function foresee(row, action) {
  const sure = (label) => ({
    ...row.labels.find((each) => each.label === label),
    label,
    confidence: 1,
  });
  if (action.do === "answer") {
    const labels = byRow(action).get(row.row);
    if (labels) return { labels: labels.map(sure), decided_by: "person" };
    return ["person", "partly"].includes(row.decided_by)
      ? { labels: [], decided_by: action.audit ? "hidden" : "waiting" }
      : {};
  }
  if (action.do === "confirm") {
    const labels = action.on_screen[row.row];
    return labels ? { labels: labels.map(sure), decided_by: "person" } : {};
  }
  const labels = row.labels.filter(({ label }) => label !== action.label);
  if (action.do === "add tag") {
    const at = row.labels.findIndex(({ label }) => label === action.label);
    labels.splice(at < 0 ? labels.length : at, 0, {
      ...sure(action.label),
      ...(action.sentiment && { sentiment: action.sentiment }),
    });
  }
  return { labels, decided_by: row.decided_by === "person" || action.audit ? "person" : "partly" };
}
