// Sortal's verdict on its own sorting, with the next step, and asking for a second opinion.

import { button, draw, h } from "./dom.js";
import { alert } from "./messages.js";
import { call } from "./server.js";
import { counted, number } from "./words.js";

export function showAdvice(place, session, signal) {
  const ask = (method, query = "") => () =>
    call(method, `${session.path}/asking${query}`).then(() => session.refresh(), (error) => alert(error.message));

  function asking({ task, done, total }) {
    return h("div.asking", { "data-key": "asking" },
      h("progress", { value: total ? done : null, max: total, "aria-label": "Second opinion" }),
      h("span.grow", task, total ? `: ${number(done)} of ${number(total)}` : "…"),
      button(".small", "Stop", ask("DELETE")));
  }

  function offers({ answers, is_outdated, ending }) {
    const { endpoint } = session.state;
    const story = ending ?? (is_outdated ? "The labels have changed since the second opinion, so it is not used."
      : answers > 0 && `A second opinion on ${counted(answers, "text")} is in use.`);
    return h("div.asking", { "data-key": "asking" },
      story && h("span.grow", { role: "status" }, story),
      answers > 0 && button(".small.quiet", "Discard it", () => session.send({ do: "forget teacher" })),
      button(".small", "Ask the local judge", ask("PUT", "?who=judge"),
        { title: "A slower model that reads more carefully. It runs on this computer, and is downloaded once (370 MB)." }),
      endpoint && button(".small", `Send texts to ${endpoint}`, ask("PUT", "?who=endpoint")));
  }

  function show() {
    if (signal.aborted) return;
    const { problem, notices, verdict, teacher, is_complete, set_aside } = session.question;
    draw(place,
      problem && h("p.note.warning", { role: "alert", "data-key": "problem" }, problem),
      is_complete && h("section.verdict", { class: verdict?.warns && "doubt", "aria-label": "Verdict", "data-key": "verdict" },
        h("p", verdict ? [verdict.finding, " ", h("strong", verdict.next_step)] : "Sortal is reading the texts."),
        teacher.running ? asking(teacher) : offers(teacher)),
      is_complete && notices.map((notice) => h("p.note", notice)),
      set_aside > 0 && h("p.note", `Set aside, and kept: ${counted(set_aside, "answer")} of yours that the present labels cannot take.`));
  }
  session.on("state", show, signal);
  show();
}
