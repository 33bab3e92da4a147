// The rubric's page. Its forms are ordinary ones; this keeps what was typed if one fails.

import { forgetDrafts, restoreDrafts } from "./drafts.js";

const SENT = "nbcloze:sent-form";
const forms = [...document.querySelectorAll("main form")];
const nameOf = (form) => form.querySelector("[data-draft]")?.dataset.draft ?? "";

if (document.getElementById("stored")) {
  const sent = sessionStorage.getItem(SENT);
  forms.filter((form) => nameOf(form) === sent).forEach(forgetDrafts);
  const url = new URL(location);
  url.searchParams.delete("changed"); // or a reload would say again that all is saved
  history.replaceState(null, "", url);
}
sessionStorage.removeItem(SENT);
restoreDrafts();

for (const form of forms) {
  form.addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm;
    if (question && !confirm(question)) event.preventDefault();
    else sessionStorage.setItem(SENT, nameOf(form));
  });
}
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.getElementById("back").click();
});
