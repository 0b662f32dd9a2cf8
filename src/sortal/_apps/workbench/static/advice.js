// Sortal's verdict on its own sorting, with the next step, and asking for a second opinion.

import { button, draw, h, own } from "./dom.js";
import { alert } from "./messages.js";
import { filterRows } from "./review.js";
import { call } from "./server.js";
import { counted, number } from "./words.js";

const ABOUT_THE_JUDGE =
  "A slower model that reads more carefully. It runs on this computer, and is downloaded once (370 MB).";
const OUTDATED =
  "The question has changed since the second opinion, so that is set aside. Ask again.";
const READING = "Sortal is reading the texts.";
const MAY_DOWNLOAD = " The first time, it has to download its model, which can take a few minutes.";
const ASK_OR_CHECK = "Describe those labels, ask the local judge, or check their rows.";
const GUESSES = "The yeses that you have not checked are only guesses, so do not count on them.";
const CORRECT_SENTIMENT = "Read the rows, and correct it where it is wrong.";
const CHECK_MORE = "Check about 50 more rows under Review. Each one teaches it.";
// What to do next, by the verdict's cause.
const NEXT_STEPS = {
  sound: "Check a few rows if you like, and then make the report.",
  audited: "If that is good enough, make the report.",
  unchecked: "Check some rows.",
  some_labels: "Check the labels that are still in doubt.",
  not_language: "Add a question that reads the column with the texts.",
  language: "Tick “Not in English” in Question settings.",
  sentiment: "Ask the local judge, which reads it far better.",
  unfit: ASK_OR_CHECK,
  unclear: ASK_OR_CHECK,
  criterion: "Ask the local judge, or check about 50 rows.",
  overlap: "Describe how the labels differ, merge them, or check their rows.",
  unnamed: "Add a label named “other”, or labels for what those texts are about.",
};

export function showAdvice(place, session, signal) {
  const request = (method, path) => () =>
    call(method, session.path + path).then(
      () => session.refresh(),
      (error) => alert(error.message),
    );

  function asking({ task, done, total }) {
    return h(
      "div.asking",
      { "data-key": "asking" },
      h("progress", { value: total ? done : null, max: total, "aria-label": "Second opinion" }),
      h("span.grow", task, total ? `: ${number(done)} of ${number(total)}` : "…"),
      button(".small", "Stop", request("DELETE", "/asking")),
    );
  }

  function offers({ answers, is_outdated, ending }) {
    const { endpoint } = session.state;
    const story = [
      ending,
      is_outdated && OUTDATED,
      answers > 0 && `A second opinion on ${counted(answers, "text")} is in use.`,
    ];
    return h(
      "div.asking",
      { "data-key": "asking" },
      story.some(Boolean) && h("span.grow", { role: "status" }, story.filter(Boolean).join(" ")),
      answers > 0 &&
        button(".small.quiet", "Discard it", () => session.send({ do: "forget teacher" })),
      button(".small", "Ask the local judge", request("PUT", "/asking?who=judge"), {
        title: ABOUT_THE_JUDGE,
      }),
      endpoint &&
        button(".small", `Send texts to ${endpoint}`, request("PUT", "/asking?who=endpoint")),
    );
  }

  function doubts({ doubted }) {
    const labels = doubted.map((id) => session.label(id)).filter(Boolean);
    const settle = ({ id, key }) =>
      button(
        ".small",
        h("span", "Check “", own(key), "”"),
        () => filterRows(session, { label: id, order: "settle" }),
        { "data-key": id },
      );
    return (
      labels.length > 0 && h("div.buttons.doubts", { "data-key": "doubts" }, labels.map(settle))
    );
  }

  function nextStep({ cause }) {
    if (cause === "sentiment" && session.question.teacher.answers > 0) {
      return h("strong", CORRECT_SENTIMENT);
    }
    const words = h("strong", NEXT_STEPS[cause] ?? CHECK_MORE);
    if (cause !== "sound" && cause !== "audited") return words;
    return h("a", { href: `#/project/${session.project}/${session.question.id}/report` }, words);
  }

  function describeVerdict() {
    const { verdict, problem, is_find, may_download, waiting, matches } = session.question;
    if (!verdict && problem) return "The rows have not been sorted with these labels and settings.";
    if (!verdict) return [READING, may_download && MAY_DOWNLOAD];
    if (is_find) return [describeSearch(matches), verdict.warns && h("span.hint", GUESSES)];
    return [waiting > 0 && "From the rows read so far: ", verdict.finding, " ", nextStep(verdict)];
  }

  function show() {
    const { problem, notices, verdict, teacher, is_complete, is_find, set_aside } =
      session.question;
    draw(
      place,
      problem &&
        h(
          "p.note.warning",
          { role: "alert", "data-key": "problem" },
          problem,
          " ",
          button(".small", "Try again", request("PUT", "/sorting")),
        ),
      is_complete &&
        h(
          "section.verdict",
          {
            class: verdict?.warns && !is_find && "doubt",
            "aria-label": "Verdict",
            "data-key": "verdict",
          },
          h("p", describeVerdict()),
          teacher.running ? asking(teacher) : offers(teacher),
          verdict && !is_find && doubts(verdict),
        ),
      is_complete &&
        [...new Set([...notices, ...(teacher.notices ?? [])])].map((notice) => h("p.note", notice)),
      set_aside > 0 &&
        h(
          "p.note",
          `Set aside, and kept: ${counted(set_aside, "answer")} of yours that the present labels cannot take.`,
        ),
    );
  }
  session.on("state", show, signal);
  show();
}

function describeSearch({ found, checked, most_left }) {
  if (!checked) {
    return [
      "The likeliest rows come first. ",
      h("strong", "Answer each with Y or N"),
      ", and Sortal tells you how many may be left.",
    ];
  }
  const left = `Up to ${number(most_left)} may be left, which falls as you say no to the likeliest rows.`;
  return [
    h("strong", `You have found ${number(found)} in ${counted(checked, "row")}. `),
    most_left ? left : "None is likely to be left.",
  ];
}
