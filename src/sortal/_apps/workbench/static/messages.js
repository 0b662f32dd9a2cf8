// Messages at the foot of the page. An alert stays until it is dismissed, and a toast passes.

import { button, draw, h } from "./dom.js";

const TOAST_MILLISECONDS = 8000;
let timer;

export function alert(words) {
  const alerts = document.getElementById("alerts");
  if ([...alerts.querySelectorAll("p")].some((each) => each.textContent === words)) return;
  const element = h(
    "div.message.bad",
    h("p", words),
    button(".small.quiet", "Dismiss", () => element.remove()),
  );
  alerts.append(element);
}

/** `offer` is an optional [words, what to do]. */
export function toast(words, offer) {
  const place = document.getElementById("toast");
  const accept = () => {
    draw(place);
    offer[1]();
  };
  draw(place, h("div.message", h("p", words), offer && button(".small", offer[0], accept)));
  clearTimeout(timer);
  timer = setTimeout(() => draw(place), TOAST_MILLISECONDS);
}

/** The page keeps clear of the messages, so that they never cover the buttons that are in use. */
export function makeRoomForMessages() {
  const messages = document.querySelector(".messages");
  new ResizeObserver(() => {
    document.documentElement.style.setProperty("--messages", `${messages.offsetHeight}px`);
    const inUse = document.querySelector(".row.active .choices") ?? document.activeElement;
    const { top, bottom } = inUse.getBoundingClientRect();
    const isCovered = top < innerHeight && bottom > messages.getBoundingClientRect().top;
    if (isCovered && inUse.matches("main *")) inUse.scrollIntoView({ block: "nearest" });
  }).observe(messages);
}
