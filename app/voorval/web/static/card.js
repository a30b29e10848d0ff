// One suggestion on the page. Its fields are filled from its row, never from what a browser remembers.
import { all, one } from "./dom.js";

const TEXT_FIELDS = ["label", "near", "not_near", "within"];
const listed = (text) => text.split(/[;,]/).map((word) => word.trim()).filter(Boolean);

export class Card {
  constructor(element) {
    this.element = element;
    this.row = JSON.parse(element.dataset.row);
    // The last decision that this curator has answered to. News of a later one is shown, and still asked about.
    this.seen = this.row.seen;
    this.isSaving = false;
    this.reset();
    element.addEventListener("input", () => this.describe());
  }

  field(name) {
    return one(`.${name}`, this.element);
  }

  get isDecidedByAnother() {
    return Boolean(this.row.decision) && this.row.seen > this.seen;
  }

  // The row as the fields have it now.
  edited() {
    const row = { ...this.row, words: all(".word:checked", this.element).map((box) => box.value) };
    for (const name of TEXT_FIELDS) row[name] = this.field(name)?.value.trim() ?? row[name];
    row.match_case = this.field("match_case")?.checked ? "yes" : "";
    return row;
  }

  get isEdited() {
    const edited = this.edited();
    const sorted = (words) => [...words].sort().join(";");
    const differs = (name) => edited[name] !== this.row[name];
    return sorted(edited.words) !== sorted(this.row.words) || [...TEXT_FIELDS, "match_case"].some(differs);
  }

  show(row, keepsEdits = false) {
    if (row.seen < this.row.seen) return;
    const isKept = keepsEdits && this.isEdited;
    this.row = row;
    if (isKept) this.describe();
    else this.reset();
  }

  reset() {
    for (const box of all(".word", this.element)) box.checked = this.row.words.includes(box.value);
    for (const name of TEXT_FIELDS) if (this.field(name)) this.field(name).value = this.row[name];
    if (this.field("match_case")) this.field("match_case").checked = Boolean(this.row.match_case);
    this.describe();
  }

  describe() {
    const { decision, label, curator, action } = this.row;
    const accepted = action === "add" ? `✓ accepted as ${label}` : "✓ to be removed";
    const verdict = decision && `${decision === "accept" ? accepted : "✗ rejected"} by ${curator}`;
    this.field("verdict").textContent = decision && this.isEdited ? `${verdict}; your changes are not saved` : verdict;
    this.element.dataset.decision = decision;
    for (const button of all("[data-neighbour]", this.element)) button.dataset.rule = this.ruleOf(button) ?? "";
  }

  ruleOf(button) {
    return ["near", "not_near"].find((name) => listed(this.field(name).value).includes(button.dataset.neighbour));
  }

  // From no rule to "only near", to "not near", and back.
  turn(button) {
    const word = button.dataset.neighbour;
    const next = { near: "not_near", not_near: "" }[this.ruleOf(button)] ?? "near";
    for (const name of ["near", "not_near"]) {
      const others = listed(this.field(name).value).filter((other) => other !== word);
      this.field(name).value = (name === next ? [...others, word] : others).join("; ");
    }
    one("details", this.element).open = true;
    this.describe();
  }

  warn(message, overrule) {
    this.field("trouble").textContent = message;
    if (!overrule) return;
    const button = Object.assign(document.createElement("button"), { textContent: "Overrule", onclick: overrule });
    this.field("trouble").append(" ", button);
  }
}
