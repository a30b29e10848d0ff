// Curate: the keys and buttons, and what other curators decide meanwhile.
import { Card } from "./card.js";
import { all, one, say } from "./dom.js";
import { Clash, inTurn, isBusy, save, setCurator, undoing } from "./saving.js";

const NEWS_EVERY = 4000;
// Keys that were already on their way must not land on a card that has just come back.
const PAUSE_AFTER_TROUBLE = 700;

export function setUpCurating(list) {
  const cards = all(":scope > li", list).map((element) => new Card(element));
  const cardOf = (row) => cards.find((card) => card.row.card === row.card);
  const cardAt = (element) => cards.find((card) => card.element.contains(element));
  // Each step has its cards, and what was saved once it is.
  let steps = [];
  let since = Number(list.dataset.seen);
  let deafUntil = 0;

  async function fetchNews() {
    const response = await fetch(`/curate/news?since=${since}`, { cache: "no-store" }).catch(() => null);
    if (!response?.ok) return;
    const news = await response.json();
    if (news.seen < since) return;
    since = news.seen;
    for (const row of news.rows) if (row.seen > cardOf(row)?.row.seen) cardOf(row).show(row, true);
    for (const count of all("[data-count]")) count.textContent = news.counts[count.dataset.count].toLocaleString("en");
  }

  function showSaved(saved) {
    for (const { now } of saved) {
      const card = cardOf(now);
      card.seen = now.seen;
      card.show(now, now.decision === "");
      card.warn("");
    }
  }

  function showTrouble(error, card, retry) {
    const overrule = () => {
      card.seen = error.seen;
      retry();
    };
    const message = `Not saved. ${error.message}`;
    card.warn(message, error instanceof Clash && retry && overrule);
    say(message);
    if (Date.now() > deafUntil) card.element.focus();
    deafUntil = Date.now() + PAUSE_AFTER_TROUBLE;
  }

  function decide(chosen, decision) {
    // A rejection is of the word as it was offered.
    const rows = chosen.map((card) => ({ ...(decision === "accept" ? card.edited() : card.row), decision }));
    const step = { cards: chosen };
    steps.push(step);
    for (const card of chosen) card.isSaving = true;
    inTurn(
      async () => {
        try {
          step.saved = await save(rows.map((row, number) => ({ ...row, seen: chosen[number].seen })));
          showSaved(step.saved);
        } finally {
          for (const card of chosen) card.isSaving = false;
          setTimeout(() => isBusy() || fetchNews());
        }
      },
      (error) => {
        steps = steps.filter((other) => other !== step);
        const card = cardOf(error) ?? chosen[0];
        showTrouble(error, card, () => decide([card], decision));
      },
    );
  }

  function decideAndGoOn(card, decision) {
    decide([card], decision);
    const next = cards.slice(cards.indexOf(card) + 1).find((other) => !other.isDecidedByAnother);
    (decision ? (next?.element ?? one("#end")) : card.element).focus();
  }

  function undo() {
    const step = steps.pop();
    if (!step) return say("There is nothing to undo.");
    // At once, so that the next key is for this card.
    step.cards[0].element.focus();
    inTurn(
      async () => {
        if (!step.saved) return;
        const rows = undoing(step.saved).map((row) => ({ ...row, seen: cardOf(row).seen }));
        showSaved(await save(rows, "?undoing"));
        for (const card of step.cards) if (!card.element.contains(one("input:focus"))) card.reset();
        say(`Undid ${rows.length} decision${rows.length === 1 ? "" : "s"}.`);
        fetchNews();
      },
      (error) => {
        if (!(error instanceof Clash)) steps.push(step);
        showTrouble(error, cardOf(error) ?? step.cards[0]);
        fetchNews();
      },
    );
  }

  function acceptAll() {
    const open = cards.filter((card) => !card.row.decision && !card.isSaving);
    if (!open.length) return say("Nothing on this page is open.");
    if (confirm(`Accept the ${open.length} open suggestions on this page?`)) decide(open, "accept");
  }

  function move(card, step) {
    const fromTheEnd = step < 0 && document.activeElement === one("#end") ? cards.at(-1) : cards[0];
    (card ? (cards[cards.indexOf(card) + step] ?? card) : fromTheEnd)?.element.focus();
  }

  function onKeyInAField(event, card) {
    if (event.key === "Enter") {
      // Or the same key would follow the link to the next page.
      event.preventDefault();
      decideAndGoOn(card, "accept");
    }
    if (event.key === "Escape") {
      card.reset();
      card.element.focus();
    }
  }

  document.addEventListener("keydown", (event) => {
    const card = cardAt(event.target);
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.target.id === "curator" && event.key === "Enter") {
      event.preventDefault();
      return (cards.find((open) => !open.row.decision) ?? cards[0])?.element.focus();
    }
    if (event.target.matches("input:not([type=checkbox]), select")) return card && onKeyInAField(event, card);
    const onCard = card && {
      y: () => decideAndGoOn(card, "accept"),
      n: () => "entry" in card.element.dataset || decideAndGoOn(card, "reject"),
      l: () => (card.field("label").focus(), card.field("label").select()),
      escape: () => card.reset(),
    };
    const action = { u: undo, j: () => move(card, 1), k: () => move(card, -1), ...onCard }[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    if (Date.now() > deafUntil) action();
  });
  document.addEventListener("click", ({ target }) => {
    if ("decide" in target.dataset) decideAndGoOn(cardAt(target), target.dataset.decide);
    if (target.dataset.neighbour) cardAt(target).turn(target);
    if (target.id === "undo") undo();
    if (target.id === "accept-all") acceptAll();
  });
  one("#curator").addEventListener("change", ({ target }) => setCurator(target.value));
  addEventListener("pageshow", ({ persisted }) => (persisted ? fetchNews() : cards.forEach((card) => card.describe())));
  setInterval(() => document.hidden || isBusy() || fetchNews(), NEWS_EVERY);
  // The keys act on the first card, so that is what must be on the screen.
  history.scrollRestoration = "manual";
  scrollTo(0, 0);
  cards[0]?.element.focus();
}
