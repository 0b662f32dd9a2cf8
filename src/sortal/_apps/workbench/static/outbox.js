// Saving. Actions go to the server one at a time, in order, and each stays here until the server
// has done it or refused it. They are kept in the browser too, so closing the tab loses none.
// The server does an action once, however often it is sent.

import { alert } from "./messages.js";
import { call, newId } from "./server.js";

const PREFIX = "sortal.unsaved.";
const PATIENCE = 30_000, FIRST_PAUSE = 500, LONGEST_PAUSE = 4000; // milliseconds
const PASSING = [0, 403, 408, 429]; // with those from 500 up, the statuses that are worth retrying
const client = newId();
const callers = new Map(); // what to tell whoever sent each action
const listeners = new Set();
let isSending = false, wake = () => {};

export const outbox = {
  waiting: Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => JSON.parse(localStorage.getItem(key)))
    .sort((a, b) => a.order - b.order),
  failure: null, // why the first of them has not been saved yet
};

/** `listener` hears of every change. When an action ends, it gets that, and its reply if it was done. */
export function listen(listener, signal) {
  listeners.add(listener);
  signal?.addEventListener("abort", () => listeners.delete(listener));
}

const announce = (item, reply) => [...listeners].forEach((listener) => listener(item, reply));

/** `seen` is the project's revision when the user was shown what this changes. */
export function send(project, seen, action, caller) {
  const order = Math.max(Date.now(), (outbox.waiting.at(-1)?.order ?? 0) + 1);
  const item = { id: newId(), client, seen, project, action, order };
  outbox.waiting.push(item);
  if (caller) callers.set(item.id, caller);
  try {
    localStorage.setItem(PREFIX + item.id, JSON.stringify(item));
  } catch {
    // The browser's store is full. Leaving the page is still warned against.
  }
  announce();
  sendAll();
  return item;
}

/** For a form: it throws the refusal. If the server is away, it gives null, and the action waits here. */
export const save = (project, seen, action) =>
  new Promise((resolve, reject) => {
    send(project, seen, action, outbox.failure ? null : { resolve, reject });
    if (outbox.failure) resolve(null);
  });

export const retryNow = () => wake();

/** Only for an action on which the server itself keeps failing. */
export function abandonFirst() {
  finish(outbox.waiting[0]);
  wake();
}

export async function sendAll() {
  if (isSending) return;
  isSending = true;
  for (let pause = FIRST_PAUSE; outbox.waiting.length; ) {
    const [item] = outbox.waiting, { id, seen, project, action } = item;
    let reply, refusal;
    try {
      const body = { id, client: item.client, seen, action };
      reply = await call("POST", `/projects/${project}/actions`, body, AbortSignal.timeout(PATIENCE));
    } catch (error) {
      refusal = error;
    }
    if (refusal && (refusal.status >= 500 || PASSING.includes(refusal.status))) {
      outbox.failure = refusal;
      callers.forEach((caller) => caller.resolve(null));
      callers.clear();
      announce();
      await new Promise((resolve) => setTimeout((wake = resolve), pause));
      pause = Math.min(2 * pause, LONGEST_PAUSE);
    } else if (outbox.waiting[0] === item) {
      const caller = callers.get(id);
      callers.delete(id);
      if (refusal && !caller) explain(item, refusal);
      finish(item, reply);
      if (reply) caller?.resolve(reply);
      else caller?.reject(refusal);
    }
  }
  isSending = false;
}

function finish(item, reply) {
  outbox.waiting.shift();
  outbox.failure = null;
  localStorage.removeItem(PREFIX + item.id);
  announce(item, reply);
}

function explain({ project, action }, { message, body }) {
  const insist = () => send(project, body.revision, action);
  alert(`${message} Your change was not saved.`, body.revision && ["Use mine instead", insist]);
}
