// Calling the server, and asking for its token if it has one.

import { openDialog } from "./dialog.js";
import { field, h } from "./dom.js";

const UNREACHABLE = "Sortal cannot be reached. Is it still running?";
const LARGEST_FILE = 100_000_000; // bytes
let asking = null;

export class Refusal extends Error {
  /** The status is 0 if no answer came. */
  constructor(status, body) {
    super(body.error ?? "Something went wrong inside Sortal.");
    Object.assign(this, { status, body });
  }
}

export const newId = () =>
  [...crypto.getRandomValues(new Uint8Array(10))]
    .map((byte) => byte.toString(16).padStart(2, "0"))
    .join("");

/** The response itself, if it is not a refusal. */
export async function request(method, path, body, signal) {
  const token = sessionStorage.getItem("sortal.token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const isJson = body !== undefined && !(body instanceof Blob);
  if (isJson) headers["Content-Type"] = "application/json";
  const options = { method, headers, signal, body: isJson ? JSON.stringify(body) : body };
  const response = await fetch(`/workbench${path}`, options).catch(unreachable);
  if (response.status === 401) {
    if (token === sessionStorage.getItem("sortal.token")) {
      asking ??= askForToken(token);
      await asking;
    }
    return request(method, path, body);
  }
  if (!response.ok) throw new Refusal(response.status, await response.json().catch(() => ({})));
  return response;
}

export const call = async (...parts) => (await request(...parts)).json().catch(unreachable);

/** Returns the copy's name and the file's, as they go in the preview's address. */
export async function upload(file) {
  if (file.size > LARGEST_FILE) throw new Error(`${file.name} is larger than the limit of 100 MB.`);
  const name = encodeURIComponent(file.name);
  return `${(await call("PUT", `/uploads?name=${name}`, file)).upload}/${name}`;
}

function unreachable() {
  throw new Refusal(0, { error: UNREACHABLE });
}

/** Ask until the sorting has caught up. Returns null once `onWait` returns false. */
export async function whenSorted(path, onWait, body) {
  for (;;) {
    const response = await request(body ? "POST" : "GET", path, body);
    if (response.status !== 202) return response;
    if (onWait((await response.json()).waiting) === false) return null;
  }
}

async function askForToken(wrong) {
  const input = h("input", {
    type: "password",
    autocomplete: "off",
    required: true,
    pattern: "[ -~]+",
  });
  await openDialog({
    title: "This workbench needs a token",
    body: [
      wrong && h("p.problem", "That token was not right."),
      field("Token", input, "Ask whoever started Sortal."),
    ],
    confirm: "Continue",
    isCompulsory: true,
    submit: () => sessionStorage.setItem("sortal.token", input.value.trim()),
  }).closed;
  asking = null;
}
