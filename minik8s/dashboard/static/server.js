// Talks to `minik8s dashboard`, and keeps the model current whatever fails in between.

import { sleep } from "./dom.js";

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function ask(path, query = {}, body = undefined) {
  const headers = { authorization: `Bearer ${sessionStorage.token}`, "content-type": "application/json" };
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, { headers, ...options }).catch(() => {
    throw new Refusal(0, "`minik8s dashboard` does not answer.");
  });
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw new Refusal(response.status, reply.message ?? response.statusText);
  return reply;
}

/** Takes the key out of the address, so that it is in no screenshot. */
export async function signIn() {
  if (!location.hash) return;
  sessionStorage.token = location.hash.slice(1);
  history.replaceState(null, "", "/");
  sessionStorage.token = (await ask("token").catch(() => sessionStorage)).token;
}

export async function follow(model, report) {
  for (;;) {
    try {
      const snapshot = await ask("snapshot");
      model.reset(snapshot);
      report(null);
      for (let after = snapshot.since; ; ) {
        const page = await ask("steps", { after });
        if (page.isCut) break;
        model.append(page.steps);
        after = page.revision;
        if (!page.more) await sleep(80); // so that a burst arrives in few replies
      }
    } catch (error) {
      report(error);
    }
    await sleep(500);
  }
}
