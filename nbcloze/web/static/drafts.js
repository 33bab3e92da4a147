// Text in a field with `data-draft` is kept in the browser until the server has it.

const keyOf = (field) => `nbcloze:${location.pathname}:${field.dataset.draft}`;

export function forgetDrafts(form) {
  for (const field of form.querySelectorAll("[data-draft]")) localStorage.removeItem(keyOf(field));
}

export function restoreDrafts() {
  for (const field of document.querySelectorAll("[data-draft]")) {
    const mark = () => field.classList.toggle("unsaved", field.value !== field.defaultValue);
    field.value = localStorage.getItem(keyOf(field)) ?? field.value;
    mark();
    field.form.addEventListener("reset", () => field.classList.remove("unsaved"));
    field.addEventListener("input", () => {
      if (field.value === field.defaultValue) localStorage.removeItem(keyOf(field));
      else localStorage.setItem(keyOf(field), field.value);
      mark();
    });
  }
}
