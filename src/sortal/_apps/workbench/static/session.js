// One open project: its latest state from the server, and this tab's actions on it.

import { toast } from "./messages.js";
import { listen, outbox, save, send } from "./outbox.js";
import { Pause, sleep } from "./pauses.js";
import { call } from "./server.js";
import { setReachable } from "./status.js";
import { client } from "./tab.js";
import { number } from "./words.js";

// Milliseconds between looks at the project.
const LEAST_PAUSE = 150; // however fast the answers come
const BUSY_PAUSE = 600; // while rows are being sorted, so that the progress moves
const IDLE_PAUSE = 2500; // when only another window can change anything
const WORTH_A_TOAST = [
  "remove label",
  "remove question",
  "remove file",
  "merge label",
  "split label",
  "forget teacher",
];

export class Session extends EventTarget {
  state = null;
  #pause = new Pause();
  #isDue = false;
  #lastSent = null;

  constructor(project, question, signal) {
    super();
    Object.assign(this, { project, wanted: question, signal });
    listen((item, reply) => item?.project === project && this.#tell(item, reply), signal);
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

  /** As the server does in its messages. */
  nameRow(row) {
    const file = this.state.files.findLast(({ start }) => start < row);
    return `Row ${number(row - file.start)}${file.start ? ` of ${file.file_name}` : ""}`;
  }

  on(kind, listener, signal) {
    this.addEventListener(kind, (event) => signal.aborted || listener(event.detail), { signal });
  }

  emit(kind, detail) {
    this.dispatchEvent(new CustomEvent(kind, { detail }));
  }

  refresh() {
    this.#isDue = true;
    this.#pause.cutShort();
  }

  async #watch() {
    while (!this.signal.aborted) {
      const { wanted } = this;
      this.#isDue = false;
      const query = `client=${client}${wanted ? `&question=${wanted}` : ""}`;
      const state = await call("GET", `/projects/${this.project}?${query}`).catch((error) => error);
      if (this.signal.aborted) return;
      setReachable(state.status !== 0);
      if (state instanceof Error) {
        this.emit("failure", state);
      } else if (wanted === this.wanted) {
        this.state = state;
        this.emit("state", state);
      }
      const question = this.state?.question;
      const isBusy = question && (!question.is_settled || question.teacher.running);
      await sleep(LEAST_PAUSE);
      if (!this.#isDue) await this.#pause.take(isBusy ? BUSY_PAUSE : IDLE_PAUSE);
    }
  }

  /** Sends an action about the open question, without waiting. `about` names it, should it be refused. */
  send(action, about = action.do, seen = this.state.revision) {
    this.#lastSent = send(this.project, seen, { question: this.question?.id, ...action }, about).id;
  }

  /** For a form about the open question. It returns a function that saves an action. */
  openForm() {
    const saveAction = formSaver(this.project, this.state.revision);
    const question = this.question?.id;
    return (action, about) => {
      this.#lastSent = null;
      return saveAction({ question, ...action }, about);
    };
  }

  /** The server knows this tab's last action, unless that has not been saved. */
  undo() {
    const unsaved = [
      ...outbox.refused.filter(({ id }) => id === this.#lastSent),
      ...outbox.waiting,
    ].filter((item) => item.client === client && item.project === this.project);
    const steps = unsaved.filter(({ action }) => action.do.endsWith(" mine"));
    const last = unsaved.findLast(
      (item) => !steps.includes(item) && !steps.some(({ action }) => action.after === item.id),
    );
    send(this.project, this.state.revision, { do: "undo mine", after: last?.id }, "undo");
  }

  redo() {
    send(this.project, this.state.revision, { do: "redo mine" }, "redo");
  }

  #tell({ id, action, client: sender }, reply) {
    this.refresh();
    if (sender !== client) return;
    const undo = ["Undo", () => this.send({ do: "undo", action: id })];
    const isBulk = (action.answers ?? action.rows ?? action.labels)?.length > 1;
    if (reply.undoes) {
      toast(reply.summary, reply.step === "undo" && ["Redo", () => this.redo()]);
      this.emit("undone", reply);
    } else if (reply.step) {
      toast(reply.summary);
    } else if (isBulk || WORTH_A_TOAST.includes(action.do)) {
      toast(reply.summary, reply.changes > 0 && undo);
    } else if (action.do === "add labels" && !reply.changes) {
      toast(reply.summary);
    }
  }
}

/** What it returns throws a refusal, for the form to show. Saving again then overrules the other window. */
export function formSaver(project, seen) {
  return async (action, about = action.do) => {
    try {
      return await save(project, seen, action, about);
    } catch (error) {
      if (!error.body?.revision) throw error;
      seen = error.body.revision;
      throw new Error(`${error.message} To use yours instead, save it again.`);
    }
  };
}
