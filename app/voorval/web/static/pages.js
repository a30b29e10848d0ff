import { setUpCurating } from "./curating.js";
import { all, one } from "./dom.js";
import { setUpReading } from "./reading.js";

function setUpPage() {
  for (const section of all("[data-fetch]")) {
    fetch(section.dataset.fetch).then(async (response) => {
      section[response.ok ? "innerHTML" : "textContent"] = await response.text();
    });
  }
  if (matchMedia("(max-width: 56rem)").matches) {
    for (const details of all("[data-closed-when-narrow]")) details.open = false;
  }
}

function setUpDropping(form) {
  form.file.addEventListener("change", () => form.submit());
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", name === "dragover");
      if (name === "drop") {
        form.file.files = event.dataTransfer.files;
        form.submit();
      }
    });
  }
}

setUpPage();
if (one("#try")) setUpDropping(one("#try"));
if (one("#detail")) setUpReading(one("#detail"), one("#add-word"));
if (one(".suggestions")) setUpCurating(one(".suggestions"));
