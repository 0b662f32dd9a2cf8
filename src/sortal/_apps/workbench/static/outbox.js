// Saving. Actions go to the server one at a time, in order. Each is kept in the browser until the
// server has done it, or the user discards it. Every tab counts them all, and sends those that
// another has left behind. The server does an action once, however often it is sent.

import { Pause } from "./pauses.js";
import { newId, request } from "./server.js";
import { client } from "./tab.js";

const PREFIX = "sortal.unsaved.";
// In milliseconds.
const PATIENCE = 60_000; // for a reply, since adding a large file takes long
const FIRST_PAUSE = 300; // between tries, which doubles while they fail
const LONGEST_PAUSE = 4000; // so that saving goes on soon after a restart
const LEFT_BEHIND = 2000; // the age at which another tab's action is taken for a closed tab's
// With those from 500 up, the statuses that may pass. A 404 does, when the right workspace is back.
const PASSING = [0, 403, 404, 408, 429];

const items = new Map();
const callers = new Map(); // the forms that are waiting to hear, by their action's id
const listeners = new Set();
let isSending = false;
const betweenTries = new Pause();

const inOrder = () => [...items.values()].sort((a, b) => a.order - b.order);

export const outbox = {
  get waiting() {
    return inOrder().filter((item) => !item.refusal);
  },
  get refused() {
    return inOrder().filter((item) => item.refusal);
  },
  failures: new Map(), // why a project's waiting actions have not been saved yet
};

/** `listener` hears of every change. When an action has been done, it gets that and the reply. */
export function listen(listener, signal) {
  listeners.add(listener);
  signal?.addEventListener("abort", () => listeners.delete(listener));
}

function announce(item, reply) {
  for (const project of outbox.failures.keys()) {
    if (!outbox.waiting.some((each) => each.project === project)) outbox.failures.delete(project);
  }
  for (const listener of [...listeners]) listener(item, reply);
}

function keep(item) {
  items.set(item.id, item);
  try {
    localStorage.setItem(PREFIX + item.id, JSON.stringify(item));
  } catch {
    // The browser's store is full. The action is still sent, and leaving the page is warned against.
  }
}

function forget(id) {
  items.delete(id);
  localStorage.removeItem(PREFIX + id);
}

export function discard(...unwanted) {
  for (const { id } of unwanted) forget(id);
  announce();
}

/** `seen` is the project's revision when the user was shown what this changes. `about` names it. */
export function send(project, seen, action, about, caller) {
  const order = Math.max(Date.now(), (inOrder().at(-1)?.order ?? 0) + 1);
  const item = { id: newId(), client, seen, project, action, about, order };
  keep(item);
  if (caller) callers.set(item.id, caller);
  announce();
  sendAll();
  return item;
}

/** For a form: it throws the refusal. If the server is away, it gives null, and the action waits here. */
export const save = (project, seen, action, about) =>
  new Promise((resolve, reject) => send(project, seen, action, about, { resolve, reject }));

/** A refused action, sent again with these changes. */
export function resend(item, seen, changes) {
  forget(item.id);
  send(item.project, seen, { ...item.action, ...changes }, item.about);
}

/** For an action on which the server itself keeps failing, so that the others can go on. */
export function setAside(item, message) {
  keep({ ...item, refusal: { error: message } });
  announce();
  sendAll();
}

export async function sendAll() {
  if (isSending) return betweenTries.cutShort();
  isSending = true;
  let pause = FIRST_PAUSE;
  while (outbox.waiting.length) {
    const stuck = new Set(); // projects whose first action has to wait, and so the rest
    const isDue = (item) =>
      !stuck.has(item.project) && (item.client === client || Date.now() - item.order > LEFT_BEHIND);
    for (let item = outbox.waiting.find(isDue); item; item = outbox.waiting.find(isDue)) {
      if (!(await deliver(item))) stuck.add(item.project);
    }
    pause = outbox.failures.size ? Math.min(2 * pause, LONGEST_PAUSE) : FIRST_PAUSE;
    if (outbox.waiting.length) await betweenTries.take(pause);
  }
  isSending = false;
}

/** Whether the server has now done it or refused it. */
async function deliver(item) {
  const { id, seen, project, action } = item;
  const body = { id, client: item.client, seen, action };
  let reply;
  try {
    const response = await request(
      "POST",
      `/projects/${project}/actions`,
      body,
      AbortSignal.timeout(PATIENCE),
    );
    if (response.status === 202) return false; // it needs rows that are still being sorted
    reply = await response.json();
  } catch (error) {
    const mayPass = !error.status || error.status >= 500 || PASSING.includes(error.status);
    if (mayPass) postpone(project, error);
    else refuse(item, error);
    return !mayPass;
  }
  outbox.failures.delete(project);
  forget(id);
  if (items.get(reply.withdraws)?.refusal) forget(reply.withdraws);
  announce(item, reply);
  callers.get(id)?.resolve(reply);
  callers.delete(id);
  return true;
}

function postpone(project, error) {
  outbox.failures.set(project, error);
  for (const { id } of outbox.waiting.filter((item) => item.project === project)) {
    callers.get(id)?.resolve(null);
    callers.delete(id);
  }
  announce();
}

/** A form still has what was typed, and shows why. Any other refused action is kept. */
function refuse(item, error) {
  const caller = callers.get(item.id);
  callers.delete(item.id);
  outbox.failures.delete(item.project);
  if (caller) forget(item.id);
  else if (items.has(item.id)) keep({ ...item, refusal: { ...error.body, error: error.message } });
  announce();
  caller?.reject(error);
}

function takeStored(key, value) {
  if (!key?.startsWith(PREFIX)) return;
  const id = key.slice(PREFIX.length);
  const known = items.get(id);
  // A tab sends its own action even if another has, since it needs the reply.
  const isOwnToSend =
    known?.client === client &&
    !known.refusal &&
    outbox.failures.get(known.project)?.status !== 404;
  if (isOwnToSend) return;
  if (value) items.set(id, JSON.parse(value));
  else items.delete(id);
}

for (const key of Object.keys(localStorage)) takeStored(key, localStorage.getItem(key));
addEventListener("storage", ({ key, newValue }) => {
  takeStored(key, newValue);
  announce();
  sendAll();
});
