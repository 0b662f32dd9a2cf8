// A project's screen: its questions, the labels beside, and one of the steps.

import { showAdvice } from "./advice.js";
import { showAudit } from "./audit.js";
import { showCounts } from "./counts.js";
import { bar, button, draw, h, own } from "./dom.js";
import { showDownloads } from "./downloads.js";
import { showFiles } from "./files.js";
import { showHistory } from "./history.js";
import { isTyping, showKeys } from "./keys.js";
import { showLabels } from "./labels.js";
import { addQuestion, editQuestion } from "./question-form.js";
import { showReport } from "./report.js";
import { showReview } from "./review.js";
import { Session } from "./session.js";
import { counted, number } from "./words.js";

const STEPS = {
  review: { title: "Review", show: showReview },
  audit: { title: "Audit", show: showAudit },
  counts: { title: "Counts", show: showCounts },
  files: { title: "Files", show: showFiles },
  report: { title: "Report", show: showReport },
  download: { title: "Download", show: showDownloads },
};

export function showProject(screen, project, question, step, signal) {
  const session = new Session(project, question || null, signal);
  const questions = h("nav.questions", { "aria-label": "Questions" });
  const steps = h("div.steps");
  const body = h("div.bench");
  const side = h("aside", { "aria-label": "Labels" });
  const advice = h("div");
  const stage = h("div.stage");
  const address = (id, name) => `#/project/${project}/${id}/${name}`;
  let shown = {};
  let leavingQuestion = new AbortController();
  let leavingStep = new AbortController();

  function show(state) {
    const now = state.question;
    step = step in STEPS ? step : "review";
    document.title = `${state.name} · Sortal`;
    draw(
      document.getElementById("heading"),
      h("h1", own(state.name)),
      h("span.hint", counted(state.size, "row")),
    );
    draw(document.getElementById("tools"), tools(session));
    if (!body.isConnected) screen.replaceChildren(questions, body);
    draw(
      questions,
      state.questions.map(({ id, name }) =>
        h(
          "a",
          { href: address(id, step), "data-key": id, "aria-current": id === now?.id && "page" },
          own(name),
        ),
      ),
      button(".small.quiet", "Add a question", () =>
        addQuestion(session, (id) => (location.hash = address(id, "review"))),
      ),
      now && button(".small.quiet.apart", "Question settings", () => editQuestion(session)),
    );
    if (now?.id !== shown.question) {
      leavingQuestion.abort();
      leavingQuestion = new AbortController();
      body.replaceChildren(...(now ? [side, h("div.work", steps, advice, stage)] : []));
      if (now) {
        showLabels(side, session, leavingQuestion.signal);
        showAdvice(advice, session, leavingQuestion.signal);
      }
    }
    if (now?.id !== shown.question || step !== shown.step) {
      leavingStep.abort();
      leavingStep = new AbortController();
      stage.replaceChildren();
      if (now) STEPS[step].show(stage, session, leavingStep.signal);
    }
    shown = { question: now?.id, step };
    if (!now) return;
    session.wanted = now.id;
    draw(
      steps,
      h(
        "nav",
        { "aria-label": "Steps" },
        Object.entries(STEPS).map(([name, { title }]) =>
          h("a", { href: address(now.id, name), "aria-current": name === step && "page" }, title),
        ),
      ),
      progress(state),
    );
  }

  session.on("state", show, signal);
  session.on(
    "failure",
    ({ status, message }) => {
      if (status !== 404 && session.state) return;
      for (const leaving of [leavingQuestion, leavingStep]) leaving.abort();
      shown = {};
      if (body.isConnected) screen.replaceChildren();
      draw(
        screen,
        h("div.page", h("h2", message), h("p", h("a", { href: "#/" }, "Go to the home page"))),
      );
    },
    signal,
  );
  session.on(
    "filter",
    () => {
      if (step !== "review") location.hash = address(session.question.id, "review");
    },
    signal,
  );
  // Nothing is undone out of sight.
  session.on(
    "undone",
    (reply) => {
      if (reply.question && reply.question !== session.wanted) {
        location.hash = address(reply.question, step);
      }
    },
    signal,
  );
  signal.addEventListener("abort", () =>
    [leavingQuestion, leavingStep].forEach((leaving) => leaving.abort()),
  );
  addEventListener(
    "keydown",
    (event) => {
      if (isTyping(event) || !session.state) return;
      const key = (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase();
      if (event.key !== "?" && key !== "z" && key !== "y") return;
      event.preventDefault();
      if (event.repeat) return;
      if (event.key === "?") showKeys();
      else if (key === "y" || event.shiftKey) session.redo();
      else session.undo();
    },
    { signal },
  );

  function go(id, name) {
    step = name;
    if (id && id !== session.wanted) {
      session.wanted = id;
      session.refresh();
    } else if (session.state) show(session.state);
  }
  return { project, go };
}

const tools = (session) => [
  button(".small.quiet", "Undo", () => session.undo(), {
    title: session.state.undoable && `Undo: ${session.state.undoable}`,
  }),
  button(".small.quiet", "History", () => showHistory(session)),
  button(".small.quiet", "Keys", showKeys),
];

function progress({ size, question: { is_complete, is_settled, waiting, checked } }) {
  const isReading = is_complete && !is_settled && waiting > 0;
  const words = isReading ? `Sorted ${number(size - waiting)} of ${number(size)}` : "Learning…";
  return h(
    "p.sorting",
    isReading && bar(size - waiting, size),
    h("span", is_complete && !is_settled && words),
    h("strong", `${number(checked)} checked`),
  );
}
