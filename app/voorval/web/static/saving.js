// Sends decisions to the server, and puts its questions to the curator.

export class Clash extends Error {
  constructor({ message, seen, card }) {
    super(message);
    Object.assign(this, { seen, card });
  }
}

// One request at a time, so that quick keystrokes are saved in their order.
let queue = Promise.resolve();
let underWay = 0;
export function inTurn(work, failed) {
  underWay += 1;
  queue = queue.then(work).catch(failed).finally(() => (underWay -= 1));
}
export const isBusy = () => underWay > 0;
addEventListener("beforeunload", (event) => isBusy() && event.preventDefault());

export function setCurator(name) {
  document.cookie = `voorval_curator=${encodeURIComponent(name.trim())}; path=/; max-age=31536000; samesite=lax`;
  const field = document.getElementById("curator");
  if (field) field.value = name.trim();
}

// Returns the server's answer, or its question. It asks for the curator's name where that is needed.
export async function post(address, content) {
  const response = await fetch(address, { method: "POST", body: JSON.stringify(content) }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (!response.ok && response.status !== 409) throw new Error(await response.text());
  const answer = await response.json();
  if (answer.ask !== "name") return answer;
  const name = prompt("Your name, which is kept with your decisions:");
  if (!name?.trim()) throw new Error("Decisions need a name.");
  setCurator(name);
  return post(address, content);
}

// Returns each row as it was `before` and as it is `now`.
export async function save(rows, query = "") {
  const answer = await post(`/curate/decide${query}`, rows);
  if (answer.ask === "overrule") throw new Clash(answer);
  if (answer.ask !== "new type") return answer;
  if (!confirm(`${answer.message}\n\nMake it a new event type?`)) throw new Error(answer.message);
  return save(rows, "?new_type");
}

// What to send to take these back. Someone else's later decision makes that a clash.
export const undoing = (saved) => saved.map(({ before, now }) => ({ ...before, seen: now.seen }));
