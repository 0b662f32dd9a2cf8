// A modal dialog. Escape closes it and saves nothing.

import { button, h } from "./dom.js";

let opened = 0;

/** If `submit` throws, the dialog stays open and shows why. Without one, it can only be closed. */
export function openDialog({
  title,
  body,
  confirm,
  submit,
  extra,
  isCompulsory = false,
  isWide = false,
}) {
  const id = `dialog-${++opened}`;
  const problem = h("p.problem", { role: "alert" });
  const close = () => dialog.close();
  let isBusy = false;

  async function attempt(work) {
    if (isBusy) return;
    isBusy = true;
    dialog.ariaBusy = true;
    try {
      await work();
      close();
    } catch (error) {
      problem.textContent = error.message;
      problem.scrollIntoView({ block: "nearest" });
    }
    isBusy = false;
    dialog.ariaBusy = false;
  }

  const onsubmit = (event) => {
    event.preventDefault();
    if (submit) attempt(() => submit(event.target));
  };
  const buttons = h(
    "div.buttons",
    submit && h("button.primary", confirm),
    !isCompulsory && button("", submit ? "Cancel" : "Close", close),
    extra?.(attempt),
  );
  const dialog = h(
    "dialog",
    { "aria-labelledby": id, class: isWide && "wide" },
    h("form", { onsubmit }, h("h2", { id }, title), body, problem, buttons),
  );
  const closed = new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.remove())),
  );
  if (isCompulsory) dialog.addEventListener("cancel", (event) => event.preventDefault());
  document.body.append(dialog);
  dialog.showModal();
  return { element: dialog, close, closed, attempt };
}
