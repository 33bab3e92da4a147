// Hiding students' names, on every page of the desk in this browser.

const KEY = "nbcloze:hide-names";

function show() {
  const hidden = Boolean(localStorage.getItem(KEY));
  document.body.classList.toggle("with-names", !hidden);
  for (const button of document.querySelectorAll(".names-switch")) {
    button.textContent = hidden ? "Show names" : "Hide names";
  }
}

document.addEventListener("click", (event) => {
  if (!event.target.closest(".names-switch")) return;
  localStorage.setItem(KEY, localStorage.getItem(KEY) ? "" : "yes");
  show();
});
show();
