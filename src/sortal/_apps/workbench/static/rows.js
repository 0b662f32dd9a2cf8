// The rows that a list has loaded, kept in step with the server and with what is being saved.
// A row stays in its place once it is shown, whatever its answer or the model does.

import { listen, outbox } from "./outbox.js";
import { call } from "./server.js";

const REASONS_AT_ONCE = 30;

export class Rows {
  all = [];
  total = null; // of the rows that match
  hasMore = false;
  problem = null;
  #search;
  #generation = 0; // of the search, so that a late reply to an earlier one is dropped
  #loading = null;
  #isRefreshing = false;

  constructor(session, onChange, signal) {
    Object.assign(this, { session, onChange, question: session.question.id, path: session.path });
    listen((item, reply) => this.#saved(item, reply), signal);
  }

  get isBlind() {
    return this.#search.order === "audit";
  }

  find(search = this.#search) {
    [this.#search, this.#loading] = [search, null];
    this.#generation++;
    return this.more([]);
  }

  more(kept = this.all) {
    return (this.#loading ??= this.#load(kept, this.#generation));
  }

  async #load(kept, generation) {
    const body = { ...this.#search, shown: kept.map(({ row }) => row) };
    const found = await call("POST", `${this.path}/search`, body).catch((error) => error);
    if (generation !== this.#generation) return;
    [this.#loading, this.problem] = [null, found instanceof Error ? found.message : null];
    if (!this.problem) {
      this.all = [...kept, ...stamped(found)];
      [this.total, this.hasMore] = [found.total, found.more];
    }
    this.onChange({ isNew: !kept.length && !this.problem });
    this.#explain();
  }

  /** Every row that matches, with no text. */
  async everything() {
    return stamped(await call("POST", `${this.path}/search?every=true`, this.#search));
  }

  /** `isHeld` names a row whose prediction must not change under the user's hand. */
  async refresh(isHeld) {
    if (this.#isRefreshing || !this.all.length) return false;
    this.#isRefreshing = true;
    const rows = this.all;
    const found = await call("POST", `${this.path}/rows?blind=${this.isBlind}`, rows.map(({ row }) => row)).catch(() => null);
    this.#isRefreshing = false;
    found?.rows.forEach((now, at) => {
      const row = rows[at], isPrediction = row.decided_by === "model" && now.decided_by === "model";
      if (found.revision >= row.known && !(isPrediction && isHeld(row))) Object.assign(row, now, { known: found.revision });
    });
    this.onChange({});
    this.#explain();
    return Boolean(found);
  }

  /** The answers that are on their way to the server, by row. */
  unsaved() {
    const answers = outbox.waiting.filter((item) => this.#isAnswer(item)).flatMap(({ action }) => action.answers);
    return new Map(answers.map((answer) => [answer.row, answer]));
  }

  /** A row's labels as the user should see them. */
  labelsOf(row, unsaved = this.unsaved()) {
    const answer = unsaved.get(row.row);
    return (answer?.labels ? asGiven(answer, row) : row.labels).filter(({ label }) => this.session.label(label));
  }

  /** `change` takes a row's labels and gives its new ones, or null to take the answer back. */
  answer(rows, change) {
    const unsaved = this.unsaved();
    const answers = rows.map((row) => {
      const labels = change(this.labelsOf(row, unsaved));
      const felt = (labels ?? []).filter((each) => each.sentiment).map((each) => [each.label, each.sentiment]);
      row.isRefused = false;
      return { row: row.row, labels: labels && labels.map((each) => each.label), sentiment: Object.fromEntries(felt) };
    });
    const seen = rows.reduce((least, row) => Math.min(least, row.seen), Infinity);
    if (answers.length) this.session.send({ do: "answer", answers, audit: this.isBlind }, seen);
  }

  #isAnswer({ project, action }) {
    return project === this.session.project && action.do === "answer" && action.question === this.question;
  }

  #saved(item, reply) {
    const answers = new Map(item && this.#isAnswer(item) ? item.action.answers.map((each) => [each.row, each]) : []);
    for (const row of this.all.filter((each) => answers.has(each.row))) {
      const answer = answers.get(row.row), taken = { labels: [], decided_by: this.isBlind ? "hidden" : "waiting" };
      row.isRefused = !reply;
      if (!reply || reply.revision < row.known) continue;
      Object.assign(row, { seen: reply.revision, known: reply.revision });
      if (answer.labels) Object.assign(row, { labels: asGiven(answer, row), decided_by: "person" });
      else if (row.decided_by === "person") Object.assign(row, taken);
    }
    this.onChange({});
  }

  /** Fetch the words that earned each tag, for the rows whose tags have changed. */
  async #explain() {
    const tags = (row) => row.labels.map(({ label }) => label).sort().join();
    const due = this.all.filter((row) => (row.explained ?? "") !== tags(row)).slice(0, REASONS_AT_ONCE);
    if (!this.session.question.multi_label || this.isBlind || !due.length) return;
    const asked = due.map(tags);
    const found = await call("POST", `${this.path}/reasons`, due.map(({ row }) => row)).catch(() => null);
    if (!found) return;
    due.forEach((row, at) => Object.assign(row, { reasons: found[row.row], explained: asked[at] }));
    this.onChange({});
  }
}

// `seen` is when the row was loaded or last answered here, and `known` when it was last refreshed.
// An answer is sent with `seen`, so one from another window is never replaced without a word.
const stamped = ({ rows, revision }) => rows.map((row) => ({ ...row, seen: revision, known: revision }));

const asGiven = (answer, row) => answer.labels.map((label) =>
  ({ label, sentiment: answer.sentiment[label] ?? row.labels.find((each) => each.label === label)?.sentiment }));
