// Judge: verdicts by keyboard or button. Each is saved at once.
import { all, one } from "./dom.js";
import { inTurn, post } from "./saving.js";

const VERDICTS = { y: "right", n: "wrong", "?": "unsure" };
const FIELDS = { t: "type", c: "note" };

export function setUpJudging(list) {
  const judged = [];

  function moveOn(card) {
    (card.nextElementSibling ?? one("#more") ?? card).focus();
  }

  function judge(card, verdict) {
    const note = verdict === "undo" ? "" : one("[name=note]", card).value;
    inTurn(
      async () => {
        const saved = await post(location.href, { ...card.dataset, verdict, note });
        card.dataset.verdict = one(".actions .verdict", card).textContent = verdict === "undo" ? "" : saved.verdict;
        one(".trouble", card).textContent = "";
        one("#progress").textContent = saved.progress;
      },
      (error) => (one(".trouble", card).textContent = `Not saved. ${error.message}`),
    );
  }

  function decide(card, verdict) {
    judged.push(card);
    judge(card, verdict);
    moveOn(card);
  }

  function inAField(event, card) {
    const { name, value } = event.target;
    if (event.key === "Enter" && name === "type" && value.trim()) decide(card, value.trim());
    else if (event.key === "Enter" || event.key === "Escape") card.focus();
  }

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const card = event.target.closest(".judging li");
    if (event.target.matches("input")) return card && inAField(event, card);
    const key = event.key.toLowerCase();
    if (key === "u" && judged.length) {
      judged.at(-1).focus();
      judge(judged.pop(), "undo");
    } else if (key === "k") (card ? card.previousElementSibling : list.lastElementChild)?.focus();
    else if (!card) return;
    else if (key in VERDICTS) decide(card, VERDICTS[key]);
    else if (key in FIELDS) one(`[name=${FIELDS[key]}]`, card)?.focus();
    else if (key === "j") moveOn(card);
    else return;
    event.preventDefault();
  });
  for (const card of all("li", list)) {
    for (const button of all("button", card)) button.addEventListener("click", () => decide(card, button.value));
    // A note that comes after its verdict is saved too.
    one("[name=note]", card).addEventListener("change", () => card.dataset.verdict && judge(card, card.dataset.verdict));
  }
  list.firstElementChild?.focus();
}
