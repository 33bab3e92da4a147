// The week's pages: uploads, live progress, questions before an action, and finding a student.
import { post } from "./site.js";

const MEGABYTE = 1024 * 1024;
const POLL_MS = 700;
const JSON_ONLY = { headers: { Accept: "application/json" } };

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function tell(form, text, style) {
  let line = form.querySelector(".upload-news");
  if (!line) {
    line = form.appendChild(document.createElement("p"));
    line.setAttribute("role", "status");
  }
  line.className = `upload-news ${style}`;
  line.textContent = text;
}

/** A file that is too large is refused as it is chosen, before any of it is sent. */
function checkSize(input) {
  const [file] = input.files;
  const limit = Number(input.dataset.limitMb);
  if (file?.size > limit * MEGABYTE) {
    input.value = "";
    tell(input.form, `${file.name} is larger than the limit of ${limit.toLocaleString("en")} MB.`, "log-red");
  } else {
    tell(input.form, "", "");
  }
}

function takeDrops(input) {
  const zone = input.closest(".drop");
  zone.addEventListener("dragover", () => zone.classList.add("over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", ({ dataTransfer }) => {
    zone.classList.remove("over");
    if (input.matches(":disabled")) return;
    if (dataTransfer.files.length !== 1) {
      tell(input.form, "Drop one file in each box.", "log-red");
      return;
    }
    input.files = dataTransfer.files;
    checkSize(input);
  });
}

/** Each file goes ahead of the form, which then carries its ticket. */
async function sendWithFiles(form, inputs) {
  const fields = form.querySelector("fieldset");
  const tickets = [];
  fields.disabled = true;
  try {
    for (const input of inputs) {
      const [file] = input.files;
      tell(form, `Sending ${file.name}. Stay on this page until it is there…`, "quiet");
      const { ticket } = await post(`${input.dataset.upload}?name=${encodeURIComponent(file.name)}`, file);
      const field = { type: "hidden", name: input.dataset.field, value: ticket };
      tickets.push(Object.assign(document.createElement("input"), field));
    }
  } catch (error) {
    const isLost = error instanceof TypeError;
    tell(form, isLost ? "The file did not arrive. If it is a folder, zip it. Try again." : error.message, "log-red");
    return;
  } finally {
    fields.disabled = false;
  }
  form.append(...tickets);
  form.submit();
}

async function follow(task) {
  const [text, count, bar] = ["[data-text]", "[data-count]", "progress"].map((each) => task.querySelector(each));
  const say = (news) => text.textContent !== news && (text.textContent = news);
  while (true) {
    try {
      const response = await fetch(task.dataset.follow, JSON_ONLY);
      const state = await response.json();
      if (!state.running) return location.reload();
      say(state.text || "Working…");
      count.textContent = state.total ? `${state.done} of ${state.total}` : "";
      if (state.total) Object.assign(bar, { max: state.total, value: state.done });
    } catch {
      say("The server does not answer. The work goes on without it.");
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/** One after another, so that a large course does not take all of the server's threads. */
async function loadSummaries() {
  for (const place of all("[data-load]")) {
    try {
      const response = await fetch(place.dataset.load, JSON_ONLY);
      if (response.ok) place.innerHTML = await response.text();
      else place.textContent = (await response.json()).error;
    } catch {
      place.textContent = "The server does not answer.";
    }
  }
}

function filterRows(search) {
  const wanted = search.value.trim().toLowerCase();
  for (const row of document.getElementById(search.dataset.filter).tBodies[0].rows) {
    row.hidden = !row.textContent.toLowerCase().includes(wanted);
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  const question = event.submitter?.dataset.ask ?? form.dataset.ask;
  const inputs = all("[data-upload]", form).filter((input) => input.files.length);
  if (question && !confirm(question)) {
    event.preventDefault();
  } else if (inputs.length) {
    event.preventDefault();
    sendWithFiles(form, inputs);
  }
});

// A browser would open a file that misses its box, and so leave the page.
for (const kind of ["dragover", "drop"]) {
  document.addEventListener(kind, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
for (const input of all("[data-upload]")) {
  input.addEventListener("change", () => checkSize(input));
  takeDrops(input);
}
for (const search of all("[data-filter]")) search.addEventListener("input", () => filterRows(search));
all("[data-follow]").forEach(follow);
loadSummaries();
