import { setUpCurating } from "./curating.js";
import { all, one, say } from "./dom.js";
import { setUpJudging } from "./judging.js";
import { setUpReading } from "./reading.js";

const cameBack = (event) => event.persisted || performance.getEntriesByType("navigation")[0]?.type !== "navigate";

async function fill(section) {
  const response = await fetch(section.dataset.fetch).catch(() => null);
  if (response?.ok) section.innerHTML = await response.text();
  else section.textContent = `This could not be counted. ${response ? await response.text() : "The server does not answer."}`;
}

function setUpPage() {
  all("[data-fetch]").forEach(fill);
  if (matchMedia("(max-width: 56rem)").matches) {
    for (const details of all("[data-closed-when-narrow]")) details.open = false;
  }
  // After Back, a browser fills in what was typed last, and not what this page shows. It does so after this event.
  addEventListener("pageshow", (event) => cameBack(event) && setTimeout(() => all("form.filters:not([method])").forEach((form) => form.reset())));
  for (const input of all("[data-takes-a-list]")) {
    input.addEventListener("paste", (event) => {
      const lines = event.clipboardData.getData("text").split(/[\r\n\t]+/).filter((line) => line.trim());
      if (lines.length < 2) return;
      event.preventDefault();
      input.setRangeText(lines.join(" | "), input.selectionStart, input.selectionEnd, "end");
    });
  }
}

function setUpDropping(form) {
  function send() {
    const size = [...form.file.files].reduce((sum, file) => sum + file.size, 0);
    if (size < form.dataset.limit) return form.submit();
    form.file.value = "";
    say(`That is over ${form.dataset.limit >> 20} MB. Use the voorval command for files of that size.`);
  }
  // A file that Back brings up again would be tagged in the place of the text.
  form.addEventListener("submit", () => (form.file.value = ""));
  addEventListener("pageshow", (event) => cameBack(event) && setTimeout(() => (form.file.value = "")));
  form.file.addEventListener("change", () => form.file.files.length && send());
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", name === "dragover");
      if (name === "drop") {
        form.file.files = event.dataTransfer.files;
        send();
      }
    });
  }
}

setUpPage();
if (one("#try")) setUpDropping(one("#try"));
if (one("#detail")) setUpReading(one("#detail"), one("#add-word"));
if (one(".judging")) setUpJudging(one(".judging"));
if (one(".suggestions")) setUpCurating(one(".suggestions"));
