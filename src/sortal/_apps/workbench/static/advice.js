// Sortal's verdict on its own sorting, with the next step, and asking for a second opinion.

import { button, draw, h, own } from "./dom.js";
import { alert } from "./messages.js";
import { filterRows } from "./review.js";
import { call } from "./server.js";
import { counted, number } from "./words.js";

const ABOUT_THE_JUDGE = "A slower model that reads more carefully. It runs on this computer, and is downloaded once (370 MB).";
const OUTDATED = "The question has changed since the second opinion, so that is set aside. Ask again.";
const STARTING = "Sortal is reading the texts. The first time, it has to download its model, which can take a few minutes.";

export function showAdvice(place, session, signal) {
  const request = (method, path) => () =>
    call(method, session.path + path).then(() => session.refresh(), (error) => alert(error.message));

  function asking({ task, done, total }) {
    return h("div.asking", { "data-key": "asking" },
      h("progress", { value: total ? done : null, max: total, "aria-label": "Second opinion" }),
      h("span.grow", task, total ? `: ${number(done)} of ${number(total)}` : "…"),
      button(".small", "Stop", request("DELETE", "/asking")));
  }

  function offers({ answers, is_outdated, ending }) {
    const { endpoint } = session.state;
    const story = [ending, is_outdated && OUTDATED, answers > 0 && `A second opinion on ${counted(answers, "text")} is in use.`];
    return h("div.asking", { "data-key": "asking" },
      story.some(Boolean) && h("span.grow", { role: "status" }, story.filter(Boolean).join(" ")),
      answers > 0 && button(".small.quiet", "Discard it", () => session.send({ do: "forget teacher" })),
      button(".small", "Ask the local judge", request("PUT", "/asking?who=judge"), { title: ABOUT_THE_JUDGE }),
      endpoint && button(".small", `Send texts to ${endpoint}`, request("PUT", "/asking?who=endpoint")));
  }

  function doubts({ doubted }) {
    const labels = doubted.map((id) => session.label(id)).filter(Boolean);
    const settle = ({ id, key }) =>
      button(".small", ["Check “", own(key), "”"], () => filterRows(session, { label: id, order: "settle" }), { "data-key": id });
    return labels.length > 0 && h("div.buttons.doubts", { "data-key": "doubts" }, labels.map(settle));
  }

  function nextStep({ next_step, leads_to }) {
    const href = leads_to && `#/project/${session.project}/${session.question.id}/${leads_to}`;
    return href ? h("a", { href }, h("strong", next_step)) : h("strong", next_step);
  }

  function show() {
    const { problem, notices, verdict, teacher, is_complete, is_find, set_aside } = session.question;
    draw(place,
      problem && h("p.note.warning", { role: "alert", "data-key": "problem" },
        problem, " ", button(".small", "Try again", request("PUT", "/sorting"))),
      is_complete && h("section.verdict", { class: verdict?.warns && !is_find && "doubt", "aria-label": "Verdict", "data-key": "verdict" },
        h("p", verdict ? (is_find ? progress(session.question) : [verdict.finding, " ", nextStep(verdict)]) : problem ? "Nothing has been sorted." : STARTING),
        teacher.running ? asking(teacher) : offers(teacher),
        verdict && !is_find && doubts(verdict)),
      is_complete && notices.map((notice) => h("p.note", notice)),
      set_aside > 0 && h("p.note", `Set aside, and kept: ${counted(set_aside, "answer")} of yours that the present labels cannot take.`));
  }
  session.on("state", show, signal);
  show();
}

function progress({ matches: { found, checked, likely, most_left } }) {
  if (!checked) return ["The likeliest rows come first. ", h("strong", "Answer each with Y or N"), ", and Sortal tells you how many may be left."];
  const guess = Math.min(likely, most_left);
  return [
    h("strong", `You have found ${number(found)} in ${counted(checked, "row")}. `),
    most_left ? `Up to ${number(most_left)} may be left, and Sortal takes ${number(guess)} for likely. That limit falls as your noes add up.` : "None is likely to be left.",
  ];
}
