// Read and Try: a marked word's details, and proposals to add or remove a word.
import { one, say } from "./dom.js";
import { Clash, inTurn, save, undoing } from "./saving.js";

export function setUpReading(detail, adding) {
  const steps = [];
  const closer = Object.assign(document.createElement("button"), { id: "close", textContent: "Close" });
  closer.addEventListener("click", () => choose(null));
  const failed = (error) => say(`Not saved. ${error.message}`);

  function choose(mark) {
    one("mark.chosen")?.classList.remove("chosen");
    detail.classList.toggle("filled", Boolean(mark));
    mark?.classList.add("chosen");
    if (mark) detail.replaceChildren(closer, one("template", mark).content.cloneNode(true));
  }

  // The server knows which words a decision touches.
  async function markAgain() {
    one("#waiting").hidden = !steps.length;
    const response = one("#page") && (await fetch(location.href).catch(() => null));
    if (!response?.ok) return;
    const chosen = one("mark.chosen")?.id;
    const wasInTheDetail = detail.contains(document.activeElement);
    one("#page").replaceWith(one("#page", new DOMParser().parseFromString(await response.text(), "text/html")));
    choose(document.getElementById(chosen));
    if (wasInTheDetail) one("mark.chosen")?.focus();
  }

  async function record(row) {
    try {
      return await save([row]);
    } catch (error) {
      if (!(error instanceof Clash) || !confirm(`${error.message}\n\nOverrule that?`)) throw error;
      return record({ ...row, seen: error.seen });
    }
  }

  function propose(word, label, action) {
    inTurn(async () => {
      const saved = await record({ words: [word], label, action, decision: "accept" });
      steps.push(saved);
      await markAgain();
      const { words, label: type } = saved[0].now;
      say(`“${words[0]}” ${action === "add" ? `is accepted as ${type}` : "is marked for removal"}. Apply changes the lexicon.`);
    }, failed);
  }

  function undo() {
    inTurn(async () => {
      if (!steps.length) return;
      await save(undoing(steps.at(-1)), "?undoing");
      steps.pop();
      await markAgain();
      say("Undid 1 decision.");
    }, failed);
  }

  document.addEventListener("focusin", (event) => event.target.matches("mark") && choose(event.target));
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("mark")) {
      event.preventDefault();
      one(".actions :is(a, button)", detail)?.focus();
    }
    if (event.key === "Escape" && detail.contains(event.target)) one("mark.chosen")?.focus();
  });
  document.addEventListener("click", ({ target }) => {
    if (target.matches(".transcription, mark")) choose(target.closest("mark"));
    if (target.id === "undo") undo();
    const { form, label } = target.dataset;
    if (target.matches("[data-remove]") && confirm(`Remove “${form}” as ${label} from the lexicon, on every page?`)) {
      propose(form, label, "remove");
    }
  });
  document.addEventListener("selectionchange", () => {
    const selection = getSelection();
    const words = selection.toString().trim().replace(/\s+/g, " ");
    if (words && selection.anchorNode.parentElement.closest(".transcription")) adding.elements.form.value = words;
  });
  adding.addEventListener("submit", (event) => {
    event.preventDefault();
    propose(adding.elements.form.value, adding.elements.label.value, "add");
  });
  choose(document.getElementById(location.hash.slice(1))?.closest("mark"));
}
