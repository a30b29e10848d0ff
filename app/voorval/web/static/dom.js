export const one = (selector, parent = document) => parent.querySelector(selector);
export const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];

let statusTimer;
export function say(message) {
  one("#status").textContent = message;
  clearTimeout(statusTimer);
  statusTimer = setTimeout(() => (one("#status").textContent = ""), 8000);
}
