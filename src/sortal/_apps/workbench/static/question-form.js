// The fields that describe a question, and the dialogs that add and edit one.

import { openDialog } from "./dialog.js";
import { button, field, h, own, tick } from "./dom.js";

const SETTINGS = ["name", "wording", "multi_label", "sentiment", "multilingual"];
const LONGEST_NAME = 200;

export const columnChoices = (columns, chosen) => h("fieldset",
  h("legend", "The column with the texts"),
  h("div.options", columns.map((column, at) =>
    tick({ name: "columns", value: at, checked: chosen.includes(column) }, own(column || "(no heading)")))),
  h("p.hint", "Several columns are read as one text, like a subject and a message. To sort them apart, give each its own question."));

export const kindChoices = (question) => h("fieldset.kinds",
  h("legend", "How many labels can a row have?"),
  tick({ type: "radio", name: "kind", value: "one", checked: !question.multi_label },
    "One label", "Each row goes into exactly one category."),
  tick({ type: "radio", name: "kind", value: "tags", checked: Boolean(question.multi_label) },
    "Any number of tags", "A row can mention several things, or none."),
  h("div.for-tags", tick({ name: "sentiment", checked: Boolean(question.sentiment) },
    "Sentiment", "Also say whether each tag is positive or negative.")));

export const languageChoice = (question) => tick({ name: "multilingual", checked: Boolean(question.multilingual) },
  "Not in English", "Reads the texts with a larger model, which is downloaded once.");

function settingsFrom(form) {
  const data = new FormData(form), multi_label = data.get("kind") === "tags";
  const flags = { multi_label, sentiment: multi_label && data.has("sentiment"), multilingual: data.has("multilingual") };
  return { name: data.get("name") ?? "", wording: data.get("wording") ?? "", ...flags };
}

/** A question with no name is called after its column. */
export function questionFrom(form, allColumns) {
  const columns = new FormData(form).getAll("columns").map((at) => allColumns[at]), settings = settingsFrom(form);
  return { ...settings, columns, name: settings.name.trim() || columns[0]?.trim().slice(0, LONGEST_NAME) || "Question" };
}

const nameField = (value) => field("Name", h("input", { name: "name", value, dir: "auto", placeholder: "Topic, urgency, …" }));

const wordingField = (value) => field("The question in words (optional)",
  h("input", { name: "wording", value, dir: "auto", placeholder: "How soon does this need an answer?" }),
  "It helps the second opinion.");

export function addQuestion(session, onAdded) {
  const { columns, question, revision } = session.state;
  openDialog({
    title: "Add a question",
    body: [
      nameField(""), columnChoices(columns, question?.columns ?? []), kindChoices({}), languageChoice(question ?? {}), wordingField(""),
      question?.labels.length > 0 && tick({ name: "copy" }, ["Start with the labels of “", own(question.name), "”"]),
    ],
    confirm: "Add",
    async submit(form) {
      const labels = form.elements.copy?.checked ? question.labels : [];
      const reply = await session.save({ do: "add question", ...questionFrom(form, columns), labels }, revision);
      if (reply) onAdded(reply.question);
    },
  });
}

export function editQuestion(session) {
  const { question, revision } = session.state;
  const save = (action) => session.save({ question: question.id, ...action }, revision);
  openDialog({
    title: "Question settings",
    body: [
      nameField(question.name),
      h("p.hint", "It reads “", own(question.columns.join("” and “")), "”. Your answers belong to those texts, so for another column, add a question."),
      kindChoices(question), languageChoice(question), wordingField(question.wording),
    ],
    confirm: "Save",
    submit(form) {
      const now = settingsFrom(form), changed = SETTINGS.filter((name) => now[name] !== question[name]);
      return save({ do: "edit question", ...Object.fromEntries(changed.map((name) => [name, now[name]])) });
    },
    extra: (attempt) => button(".danger.apart", "Remove question", () => attempt(() => save({ do: "remove question" }))),
  });
}
