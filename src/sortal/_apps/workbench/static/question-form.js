// The fields that describe a question, and the dialogs that add and edit one.

import { openDialog } from "./dialog.js";
import { button, field, h, own, tick } from "./dom.js";
import { nameColumn } from "./words.js";

const SETTINGS = ["name", "wording", "multi_label", "sentiment", "multilingual"];
const LONGEST_NAME = 200; // characters: the server takes no more

export const columnChoices = (file, chosen) =>
  h(
    "fieldset",
    h("legend", "The column with the texts"),
    h(
      "div.options",
      file.columns.map((column, at) =>
        tick(
          { name: "columns", value: at, checked: chosen.includes(column) },
          own(nameColumn(file, column)),
        ),
      ),
    ),
    h(
      "p.hint",
      "Several columns are read as one text, like a subject and a message. To sort them apart, give each its own question.",
    ),
  );

export const kindChoices = (question, { canFind } = {}) =>
  h(
    "fieldset.kinds",
    h("legend", "What should each row get?"),
    tick(
      { type: "radio", name: "kind", value: "one", checked: !question.multi_label },
      "One label",
      "Each row goes into exactly one category.",
    ),
    tick(
      { type: "radio", name: "kind", value: "tags", checked: Boolean(question.multi_label) },
      "Any number of tags",
      "A row can mention several things, or none.",
    ),
    h(
      "div.for-tags",
      tick(
        { name: "sentiment", checked: Boolean(question.sentiment) },
        "Sentiment",
        "Also say whether each tag is positive or negative.",
      ),
    ),
    canFind &&
      tick(
        { type: "radio", name: "kind", value: "find" },
        "A yes or a no",
        "Find every row of one kind, however rare.",
      ),
    canFind &&
      h(
        "div.for-find",
        field(
          "What to look for",
          h("input", {
            name: "criterion",
            dir: "auto",
            maxlength: LONGEST_NAME,
            placeholder: "a complaint about staff",
          }),
        ),
      ),
  );

export const languageChoice = (question) =>
  tick(
    { name: "multilingual", checked: Boolean(question.multilingual) },
    "Not in English",
    "Reads the texts with a larger model, which is downloaded once.",
  );

function settingsFrom(form) {
  const data = new FormData(form);
  const multi_label = data.get("kind") === "tags";
  const flags = {
    multi_label,
    sentiment: multi_label && data.has("sentiment"),
    multilingual: data.has("multilingual"),
  };
  return { name: data.get("name") ?? "", wording: data.get("wording") ?? "", ...flags };
}

export const listTicked = (form, file) =>
  new FormData(form).getAll("columns").map((at) => file.columns[at]);

/** A question with no name is called after what it looks for, or its column. */
export function questionFrom(form, file) {
  const data = new FormData(form);
  const settings = settingsFrom(form);
  const columns = listTicked(form, file);
  const criterion = data.get("kind") === "find" ? data.get("criterion") : null;
  const usual = criterion || (columns[0] && nameColumn(file, columns[0])) || "Question";
  return {
    ...settings,
    columns,
    criterion,
    name: settings.name.trim() || usual.trim().slice(0, LONGEST_NAME),
  };
}

const nameField = (value) =>
  field("Name", h("input", { name: "name", value, dir: "auto", placeholder: "Topic, urgency, …" }));

const wordingField = (value) =>
  field(
    "The question in words (optional)",
    h("input", {
      name: "wording",
      value,
      dir: "auto",
      placeholder: "How soon does this need an answer?",
    }),
    "It helps the second opinion.",
  );

export function addQuestion(session, onAdded) {
  const {
    files: [file],
    question,
  } = session.state;
  const save = session.openForm();
  openDialog({
    title: "Add a question",
    body: [
      nameField(""),
      columnChoices(file, question?.columns ?? []),
      kindChoices({}, { canFind: true }),
      languageChoice(question ?? {}),
      wordingField(""),
      question?.labels.length > 0 &&
        tick({ name: "copy" }, ["Start with the labels of “", own(question.name), "”"]),
    ],
    confirm: "Add",
    async submit(form) {
      const labels = form.elements.copy?.checked ? question.labels : [];
      const reply = await save({ do: "add question", ...questionFrom(form, file), labels });
      if (reply) onAdded(reply.question);
    },
  });
}

export function editQuestion(session) {
  const { question } = session;
  const save = session.openForm();
  openDialog({
    title: "Question settings",
    body: [
      nameField(question.name),
      h(
        "p.hint",
        "It reads “",
        own(question.columns.join("” and “")),
        "”. Your answers belong to those texts, so for another column, add a question.",
      ),
      !question.is_find && kindChoices(question),
      languageChoice(question),
      wordingField(question.wording),
    ],
    confirm: "Save",
    submit(form) {
      const now = settingsFrom(form);
      const changed = SETTINGS.filter((name) => now[name] !== question[name]);
      return save({
        do: "edit question",
        ...Object.fromEntries(changed.map((name) => [name, now[name]])),
      });
    },
    extra: (attempt) =>
      button(".danger.apart", "Remove question", () =>
        attempt(() => save({ do: "remove question" })),
      ),
  });
}
