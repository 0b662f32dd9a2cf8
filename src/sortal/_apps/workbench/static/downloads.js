// The Download step.

import { button, draw, h } from "./dom.js";
import { outbox } from "./outbox.js";
import { whenSorted } from "./server.js";

const DOWNLOADS = [
  ["results", "Your file, sorted", "Every row and column as it came, with the labels, the confidence and who decided each row."],
  ["report", "Report", "One page with the counts, the trends and examples, to print or to send on."],
  ["model", "Model", "All that Sortal has learned here. A colleague can run it on new files with sortal predict."],
  ["questions", "Questions file", "Every question and its labels, for sortal run."],
  ["labels", "Labels file", "This question’s labels, to load into another project."],
];

export function showDownloads(place, session, signal) {
  const standing = {};

  function tell(what, now) {
    standing[what] = now;
    if (!signal.aborted) show();
    return !signal.aborted;
  }

  async function download(what) {
    if (standing[what]?.isBusy) return;
    const wait = (words) => tell(what, { words, isBusy: true });
    try {
      // What is downloaded has to hold every answer that the page shows.
      while (outbox.waiting.length && wait("Waiting for your changes to be saved…")) {
        await new Promise((resolve) => setTimeout(resolve, 100));
      }
      const path = `/projects/${session.project}/downloads/${what}?question=${session.question.id}`;
      const response = wait("Preparing…") && (await whenSorted(path, wait));
      if (!response) return;
      const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
      const href = URL.createObjectURL(await response.blob());
      h("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      tell(what, { words: `Downloaded ${name}` });
    } catch (error) {
      tell(what, { words: error.message, isBad: true });
    }
  }

  const show = () => draw(place, h("section.card", h("h2", "Download"), h("ul.plain.downloads", DOWNLOADS.map(([what, title, about], at) => h("li",
    h("div.grow", h("h3", title), h("p.hint", about),
      h("p", { role: "status", class: standing[what]?.isBad ? "problem" : "good" }, standing[what]?.words)),
    button(at ? "" : ".primary", "Download", () => download(what), { "aria-label": `Download: ${title}` }))))));
  show();
}
