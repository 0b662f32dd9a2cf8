// Saying, at all times, what is saved, and whether what the page shows is current.

import { button, draw, h } from "./dom.js";
import { discard, listen, outbox, resend, sendAll, setAside } from "./outbox.js";
import { counted } from "./words.js";

const ELSEWHERE =
  "Their project is not in the workspace that Sortal now has open. Start Sortal from the folder that it ran in before.";
const banners = h("div");
let isReachable = true;

export function setReachable(now) {
  if (now === isReachable) return;
  isReachable = now;
  if (now) sendAll();
  show();
}

function describeSaving() {
  const { waiting, refused, failures } = outbox;
  const stuck = waiting.filter((item) => failures.has(item.project));
  if (stuck.length || refused.length) {
    return ["bad", `${counted(stuck.length + refused.length, "change")} not saved`];
  }
  if (waiting.length) return ["busy", "Saving…"];
  return isReachable
    ? ["good", "All changes saved"]
    : ["bad", "All saved, but Sortal is not running"];
}

function show() {
  const place = document.getElementById("saving");
  const [mood, words] = describeSaving();
  place.className = mood;
  draw(place, words);
  draw(
    banners,
    !isReachable &&
      h(
        "div.message.bad",
        { "data-key": "stale" },
        h("p", "Sortal cannot be reached, so the rows and counts here may be out of date."),
      ),
    [...outbox.failures].map(([project, failure]) => waitingBanner(project, failure)),
    outbox.refused.map(refusalBanner),
  );
}

function waitingBanner(project, { status, message }) {
  const waiting = outbox.waiting.filter((item) => item.project === project);
  const why = status === 404 ? ELSEWHERE : message;
  return h(
    "div.message.bad",
    { "data-key": project },
    h(
      "p",
      h("strong", `${counted(waiting.length, "change")} not saved yet. `),
      status > 0 && why,
      " They are kept in this browser, and it keeps trying.",
    ),
    button(".small", "Try now", sendAll),
    status === 500 &&
      button(".small.quiet", "Set the first aside", () => setAside(waiting[0], message)),
    status === 404 && button(".small.quiet", "Discard them", () => discard(...waiting)),
    status === 404 &&
      listOf(
        "Which changes",
        waiting.map(({ about, action }) => about ?? action.do),
      ),
  );
}

const listOf = (title, lines) =>
  h(
    "details",
    h("summary", title),
    h(
      "ul",
      lines.map((line) => h("li", line)),
    ),
  );

function refusalBanner(item) {
  const { error, revision, rows = {} } = item.refusal;
  const clashes = Object.values(rows);
  const rest = withoutRows(item.action, rows);
  return h(
    "div.message.bad",
    { "data-key": item.id },
    h("p", error, " Your change was not saved", item.about ? `: ${item.about}` : "", "."),
    revision
      ? button(".small", "Use mine instead", () => resend(item, revision, { insist: true }))
      : button(".small", "Try again", () => resend(item, item.seen)),
    clashes.length > 0 &&
      rest &&
      button(".small", "Skip those rows", () => resend(item, item.seen, rest)),
    button(".small.quiet", "Discard mine", () => discard(item)),
    clashes.length > 1 &&
      h(
        "ul.clashes",
        { tabindex: 0, "aria-label": "The rows that were changed" },
        clashes.map((line) => h("li", line)),
      ),
  );
}

/** The action's list of rows without these, or null if none is left. */
function withoutRows(action, unwanted) {
  const name = action.answers ? "answers" : "rows";
  const left = (action[name] ?? []).filter((each) => !((each.row ?? each) in unwanted));
  return left.length ? { [name]: left } : null;
}

export function watchSaving() {
  document.getElementById("alerts").append(banners);
  listen(show);
  addEventListener("beforeunload", (event) => outbox.waiting.length && event.preventDefault());
  show();
}
