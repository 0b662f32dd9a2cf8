// Saying, at all times, what is saved.

import { button, draw, h } from "./dom.js";
import { abandonFirst, listen, outbox, retryNow } from "./outbox.js";
import { counted } from "./words.js";

const banner = h("div");
const alerts = document.getElementById("alerts");
let isReachable = true;

export function setReachable(now) {
  if (now && !isReachable) retryNow();
  isReachable = now;
  show();
}

function show() {
  const { waiting, failure } = outbox, place = document.getElementById("saving");
  const unsaved = `${counted(waiting.length, "change")} not saved`;
  const hasRefusal = [...alerts.children].some((each) => each.textContent.includes("was not saved"));
  const [mood, words] =
    failure ? ["bad", unsaved]
    : waiting.length ? ["busy", "Saving…"]
    : hasRefusal ? ["bad", "A change was not saved"]
    : isReachable ? ["good", "All changes saved"]
    : ["bad", "All saved, but Sortal is not running"];
  place.className = mood;
  draw(place, words);
  draw(banner, failure && h("div.message.bad",
    h("p", h("strong", `${unsaved} yet. `), failure.message, " They are kept in this browser, and it keeps trying."),
    button(".small", "Try now", retryNow),
    failure.status === 500 && button(".small.quiet", "Skip the first", abandonFirst)));
}

export function watchSaving() {
  alerts.append(banner);
  listen(show);
  new MutationObserver(show).observe(alerts, { childList: true });
  addEventListener("beforeunload", (event) => outbox.waiting.length && event.preventDefault());
  show();
}
