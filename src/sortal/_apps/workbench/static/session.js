// One open project: its latest state from the server, and this window's actions on it.

import { toast } from "./messages.js";
import { listen, save, send } from "./outbox.js";
import { call } from "./server.js";
import { setReachable } from "./status.js";

const BUSY_PAUSE = 600, IDLE_PAUSE = 2500, LEAST_PAUSE = 150; // milliseconds between looks

export class Session extends EventTarget {
  state = null;
  #mine = []; // this window's actions that can be undone, the latest last
  #undone = []; // its undoings, to redo
  #wake = () => {};
  #isDue = false;

  constructor(project, question, signal) {
    super();
    Object.assign(this, { project, wanted: question, signal });
    listen((item, reply) => item?.project === project && this.#ended(item, reply), signal);
    this.#watch();
  }

  get question() {
    return this.state.question;
  }

  get path() {
    return `/projects/${this.project}/questions/${this.question.id}`;
  }

  label(id) {
    return this.question.labels.find((label) => label.id === id);
  }

  on(kind, listener, signal) {
    this.addEventListener(kind, (event) => listener(event.detail), { signal });
  }

  emit(kind, detail) {
    this.dispatchEvent(new CustomEvent(kind, { detail }));
  }

  refresh() {
    this.#isDue = true;
    this.#wake();
  }

  async #watch() {
    while (!this.signal.aborted) {
      const { wanted } = this;
      this.#isDue = false;
      const state = await call("GET", `/projects/${this.project}${wanted ? `?question=${wanted}` : ""}`).catch((error) => error);
      if (this.signal.aborted) return;
      setReachable(state.status !== 0);
      if (state instanceof Error) this.emit("failure", state);
      else if (wanted === this.wanted) this.emit("state", (this.state = state));
      const question = this.state?.question, isBusy = question && (!question.is_settled || question.teacher.running);
      await new Promise((resolve) => setTimeout(resolve, LEAST_PAUSE));
      if (!this.#isDue) await new Promise((resolve) => setTimeout((this.#wake = resolve), isBusy ? BUSY_PAUSE : IDLE_PAUSE));
    }
  }

  /** Sends an action about the open question, without waiting. */
  send(action, seen = this.state.revision) {
    this.#mine.push(send(this.project, seen, { question: this.question?.id, ...action }).id);
    this.#undone = [];
  }

  /** For a form, which shows a refusal itself. */
  save(action, seen = this.state.revision) {
    this.#undone = [];
    return save(this.project, seen, action);
  }

  /** This window's last action or, once there is none, the project's. */
  undo(action = this.#mine.at(-1) ?? this.state.last_action?.id) {
    if (!action) return toast("There is nothing to undo.");
    if (action === this.state.last_action?.id) this.state.last_action = null;
    this.#mine = this.#mine.filter((id) => id !== action);
    this.#undone.push(send(this.project, this.state.revision, { do: "undo", action }).id);
  }

  redo() {
    if (!this.#undone.length) return toast("There is nothing to redo.");
    this.#mine.push(send(this.project, this.state.revision, { do: "undo", action: this.#undone.pop() }).id);
  }

  #ended({ id, action }, reply) {
    if (!reply?.changes) this.#mine = this.#mine.filter((each) => each !== id);
    else if (action.do !== "undo" && !this.#mine.includes(id) && action.do !== "answer") this.#mine.push(id);
    this.refresh();
    if (reply?.changes && action.do === "undo") {
      toast(reply.summary, this.#undone.at(-1) === id && ["Redo", () => this.redo()]);
      this.emit("undone", reply);
    } else if (reply?.changes && (/^(remove|merge|forget)/.test(action.do) || action.answers?.length > 1)) {
      toast(reply.summary, ["Undo", () => this.undo(id)]);
    } else if (reply && action.do === "add labels" && !reply.changes) {
      toast(reply.summary);
    }
  }
}
