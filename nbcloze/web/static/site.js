// What every page's script needs: sending to the server as a page of ours.

/** The server's refusal. A lost connection is a TypeError instead. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** POST text, a File, FormData or URLSearchParams, and give the JSON that comes back. */
export async function post(url, body, options = {}) {
  const token = document.querySelector('meta[name="form-token"]').content;
  const headers = { Accept: "application/json", "X-Form-Token": token };
  const response = await fetch(url, { method: "POST", headers, body, ...options });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new Refusal(answer?.error ?? `The server answered ${response.status}.`, response.status);
}
