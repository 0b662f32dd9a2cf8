// Messages at the foot of the page. An alert stays until it is dismissed, and a toast passes.

import { button, draw, h } from "./dom.js";

const TOAST_MILLISECONDS = 8000;
let timer;

/** `offer` is an optional [words, what to do]. */
export function alert(words, offer) {
  const alerts = document.getElementById("alerts");
  if (!offer && [...alerts.querySelectorAll("p")].some((each) => each.textContent === words)) return;
  const element = h("div.message.bad", h("p", words),
    offer && button(".small", offer[0], () => (element.remove(), offer[1]())),
    button(".small.quiet", "Dismiss", () => element.remove()));
  alerts.append(element);
}

export function toast(words, offer) {
  const place = document.getElementById("toast");
  draw(place, h("div.message", h("p", words), offer && button(".small", offer[0], () => (draw(place), offer[1]()))));
  clearTimeout(timer);
  timer = setTimeout(() => draw(place), TOAST_MILLISECONDS);
}
