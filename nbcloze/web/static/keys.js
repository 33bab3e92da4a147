// Single keys. Each presses the element whose `data-key` it is, or else runs one of `keys`.

const TEXT_FIELD = "textarea, input:not([type=checkbox])";

export function listenForKeys({ home, keys, isPaused }) {
  document.addEventListener("keydown", (event) => {
    if (event.isComposing || document.querySelector("dialog[open]")) return;
    const { target } = event;
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    if (target.matches(TEXT_FIELD)) {
      const isDone = event.key === "Enter" && !target.form && (isChord || target.type === "text");
      if (isDone || event.key === "Escape") home.focus({ preventScroll: true });
      return;
    }
    if (isChord || (event.key === "Enter" && target.matches("a, button, summary"))) return;
    // On a French keyboard the row of digits types other signs.
    const name = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const key = (!event.shiftKey && event.code.match(/^Digit(\d)$/)?.[1]) || name;
    const element = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (!element && !Object.hasOwn(keys, key)) return;
    event.preventDefault();
    if (isPaused() || (event.repeat && !key.startsWith("Arrow"))) return;
    if (element) element.click();
    else keys[key]();
  });
}
