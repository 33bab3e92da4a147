// Getting one answer's mark to the server. Until it is there, the browser keeps it.

import { post, Refusal } from "./site.js";

const RETRY = 2000; // milliseconds
const KEEPALIVE_LIMIT = 20_000; // characters; a browser refuses more than 64 KB
const CONFLICT = 409;
const INVALID = 422;

export const send = (url, data, options) => post(url, JSON.stringify(data), options);

export function explain(error) {
  return error instanceof Refusal ? error.message : "The server cannot be reached.";
}

export class Saver {
  #entry = null; // what is still to be saved
  #running = null;
  #timer = 0;

  /** `on` has `saved(reply)`, `failed(message)` and `conflict(entry, message)`. */
  constructor(url, person, on) {
    this.url = url;
    this.prefix = `nbcloze:${url}:${person}:mark:`;
    this.on = on;
  }

  get isDirty() {
    return this.#entry !== null;
  }

  /** An entry that an earlier visit could not save. */
  leftOver() {
    const key = Object.keys(localStorage).find((each) => each.startsWith(this.prefix));
    return key && JSON.parse(localStorage.getItem(key));
  }

  /** Save it after `delay`. It has the answer's id, the versions that were seen, and the mark. */
  put(entry, delay = 0) {
    this.#entry = entry;
    localStorage.setItem(this.prefix + entry.answer, JSON.stringify(entry));
    clearTimeout(this.#timer);
    if (delay) this.#timer = setTimeout(() => this.flush(), delay);
    else this.flush();
  }

  discard(answer) {
    this.#entry = null;
    localStorage.removeItem(this.prefix + answer);
  }

  /** Resolves to whether all is saved. */
  flush() {
    this.#running ??= this.#saveAll().finally(() => (this.#running = null));
    return this.#running;
  }

  async #saveAll() {
    clearTimeout(this.#timer);
    while (this.#entry) {
      const entry = this.#entry;
      let reply;
      try {
        // A comment is often sent by the click that leaves the page.
        const keepalive = Boolean(entry.remark) && JSON.stringify(entry).length < KEEPALIVE_LIMIT;
        reply = await send(`${this.url}/save`, entry, { keepalive });
      } catch (error) {
        if (error.status === INVALID && this.#entry !== entry) continue;
        await this.#refused(error);
        return false;
      }
      if (this.#entry === entry) this.discard(entry.answer);
      else if (this.#entry) this.#follow(reply.seen);
      this.on.saved(reply);
    }
    return true;
  }

  /** A later entry replaces the mark that has just been stored. */
  #follow(versions) {
    const { seen, answer } = this.#entry;
    for (const id in seen) seen[id] = versions[id] ?? seen[id];
    localStorage.setItem(this.prefix + answer, JSON.stringify(this.#entry));
  }

  async #refused(error) {
    if (error.status === INVALID) return this.on.failed(error.message);
    if (error.status === CONFLICT && (await this.on.conflict(() => this.#take(), error.message))) return;
    this.#timer = setTimeout(() => this.flush(), RETRY);
    this.on.failed(`${explain(error)} Your entry is kept in this browser, and will be sent again.`);
  }

  /** It stays in the browser's storage until it is discarded or replaced. */
  #take() {
    const entry = this.#entry;
    this.#entry = null;
    return entry;
  }
}
