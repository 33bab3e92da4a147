// The marking desk. The server renders each answer; this moves between them and sends marks.

import { forgetDrafts, restoreDrafts } from "./drafts.js";
import { listenForKeys } from "./keys.js";
import { explain, Saver, send } from "./saving.js";

const TYPING_PAUSE = 2500; // milliseconds
const RENEW_CLAIM = 60_000;
const STATES = {
  unmarked: "To mark",
  automatic: "Automatic",
  saving: "Saving…",
  saved: "Saved",
  failed: "Not saved",
};
const ONE_COLUMN = matchMedia("(max-width: 46rem)");

const $ = (id) => document.getElementById(id);
const { url, first, points, person } = $("desk").dataset;
const saver = new Saver(url, person, { saved, failed, conflict });

let shown = { answer: null }; // the server's last word on the answer on the desk
let mark = null; // that answer's mark as the page has it, saved or not
let givenHere = null;
let lastGiven = null; // on an earlier answer
let contested = null; // an entry that met someone else's change, until its author decides
let rubricHtml = "";
let despiteOutputs = true; // whether equal answers with other figures get the mark too
let isMoving = false;
let ahead = null; // a promise of the next unmarked answer, and when it was asked for
const trail = []; // the answers that Next has left behind

// Showing

function showRubric(html) {
  if (html !== rubricHtml) $("rubric").innerHTML = rubricHtml = html;
  const link = $("rubric").querySelector("a[data-key]");
  link.search = shown.answer ? `answer=${shown.answer}` : "";
}

function showMark() {
  const isOpen = Boolean(shown.answer);
  $("entry").disabled = !isOpen || Boolean(contested);
  for (const box of $("rubric").querySelectorAll("input")) {
    box.checked = isOpen && mark.items.includes(box.value);
  }
  const fill = (field, text) => field !== document.activeElement && (field.value = text);
  fill($("points"), isOpen ? mark.by_hand || (shown.score ?? "") : "");
  fill($("remark"), isOpen ? mark.remark : "");
  $("by-hand").hidden = !(isOpen && mark.by_hand && mark.items.length);
  $("doubt").hidden = !(isOpen && mark.in_doubt);
  $("conflict").hidden = !contested;
  showState(isOpen && !contested ? stateOfMark() : "");
}

function stateOfMark() {
  if (saver.isDirty) return $("problem").hidden ? "saving" : "failed";
  if (shown.undecided) return "unmarked";
  return shown.is_automatic ? "automatic" : "saved";
}

function showState(state) {
  $("saved").textContent = STATES[state] ?? "";
  $("saved").className = state;
}

function showProgress() {
  const marked = shown.total - shown.unmarked;
  Object.assign($("progress"), { max: shown.total || 1, value: marked });
  $("count").textContent = `${marked.toLocaleString()} of ${shown.total.toLocaleString()} marked`;
}

function focusAnswer() {
  if (document.activeElement !== $("work")) $("work").focus({ preventScroll: true });
}

function complain(message) {
  $("problem").textContent = message;
  $("problem").hidden = !message;
}

// Marking

/** The versions of the answer on the desk, and of the equal ones that are to get its mark. */
function chosenAnswers() {
  const leftOut = new Set(despiteOutputs ? [] : shown.other_outputs);
  const isChosen = (id) => id === shown.answer || ($("together")?.checked && !leftOut.has(id));
  return Object.fromEntries(Object.entries(shown.seen).filter(([id]) => isChosen(id)));
}

/** Set the boxes as they were when this entry was made. */
function chooseAs({ seen }) {
  if ($("together")) $("together").checked = Object.keys(seen).length > 1;
  if ($("despite-outputs")) {
    $("despite-outputs").checked = despiteOutputs = shown.other_outputs.some((id) => id in seen);
  }
}

function change(fields, delay = 0) {
  if (!shown.answer || contested || isMoving) return;
  mark = { ...mark, ...fields };
  saver.put({ ...mark, answer: shown.answer, seen: chosenAnswers() }, delay);
  $("said").textContent = "";
  showMark();
}

const give = (items, by_hand, delay) => change({ items, by_hand, in_doubt: false }, delay);

function saved(reply) {
  const count = Object.keys(reply.seen).length;
  const unmarked = shown.unmarked + count * (reply.undecided - shown.undecided);
  const isSplit = count < Object.keys(shown.seen).length; // some equal answers were left out
  shown = { ...shown, ...reply, seen: { ...shown.seen, ...reply.seen }, unmarked, isSplit };
  if (!saver.isDirty) mark = reply.mark;
  givenHere = reply.is_automatic ? null : reply.mark;
  $("history").innerHTML = reply.history;
  complain("");
  showRubric(reply.rubric);
  showProgress();
  showMark();
}

function failed(message) {
  complain(message);
  showState("failed");
}

async function conflict(takeEntry, message) {
  const reply = await ask("open", { answer: shown.answer, move: "stay" });
  if (!reply) return false;
  const items = [...$("rubric").querySelectorAll("label:has(:checked) .box")];
  contested = takeEntry();
  const score = contested.by_hand && `Score: ${contested.by_hand}`;
  const lines = [score, ...items.map((item) => item.textContent.trim()), contested.remark];
  $("conflict-mine").textContent = lines.filter(Boolean).join("\n") || "No mark";
  present(reply);
  const author = $("history").querySelector("summary")?.textContent;
  $("conflict-cause").textContent = author ? `${message} The mark below is by ${author}.` : message;
  $("conflict").focus();
  return true;
}

function decide(useMine) {
  const { answer, seen, items, by_hand, remark } = contested;
  contested = null;
  saver.discard(answer);
  if (useMine && answer === shown.answer) {
    chooseAs({ seen });
    const known = [...$("rubric").querySelectorAll("input")].map((box) => box.value);
    const score = { items: items.filter((id) => known.includes(id)), by_hand, in_doubt: false };
    const isCommentAlone = remark && !items.length && !by_hand;
    change({ ...(isCommentAlone ? {} : score), remark: remark || mark.remark });
  }
  showMark();
  focusAnswer();
}

// Moving

async function ask(action, data) {
  try {
    return await send(`${url}/${action}`, data);
  } catch (error) {
    complain(explain(error));
    return null;
  }
}

function present(reply) {
  [lastGiven, givenHere] = [givenHere ?? lastGiven, null];
  shown = reply;
  mark = reply.mark;
  ahead = null;
  if (reply.undecided) lookAhead();
  $("work").innerHTML = reply.work;
  if ($("despite-outputs")) $("despite-outputs").checked = despiteOutputs;
  $("context").innerHTML = reply.context;
  $("context").hidden = !reply.context.trim();
  $("history").innerHTML = reply.history ?? "";
  $("said").textContent = "";
  $("desk").dataset.answer = reply.answer ?? "";
  history.replaceState(null, "", reply.answer ? `?answer=${reply.answer}` : url);
  focusAnswer(); // first, since a field is not filled while someone may be typing in it
  $("onwards")?.focus();
  complain("");
  showRubric(reply.rubric);
  showProgress();
  showMark();
  if (ONE_COLUMN.matches && trail.length) $("work").scrollIntoView();
  else scrollTo(0, 0);
}

/** One at a time. A key that is pressed meanwhile must not mark an answer that nobody has seen. */
async function moving(steps) {
  if (isMoving) return;
  if (contested) return $("conflict").focus();
  isMoving = true;
  $("desk").ariaBusy = "true";
  focusAnswer();
  try {
    await steps();
  } finally {
    isMoving = false;
    $("desk").ariaBusy = "false";
  }
}

/** It also renews the claim on the answer that is shown. */
function lookAhead() {
  if (!shown.answer) return;
  const reply = send(`${url}/open`, { answer: shown.answer, move: "ahead" }).catch(() => null);
  ahead = { reply, at: Date.now() };
}

/** The answer that was fetched ahead, if nothing is left to do here and its claim still holds. */
async function takeAhead() {
  const isUsable = ahead && !shown.undecided && !shown.isSplit;
  const reply = isUsable && Date.now() - ahead.at < 2 * RENEW_CLAIM && (await ahead.reply);
  return reply?.answer ? { ...reply, rubric: rubricHtml } : null;
}

async function open(answer, move = "stay") {
  await ahead?.reply; // or its claim could replace this one
  const reply = await ask("open", { answer: answer ?? "", move });
  if (reply) present(reply);
  return reply;
}

function go(move) {
  return moving(async () => {
    if (!(await saver.flush())) return;
    const from = shown.answer;
    if (move === "back" && trail.length) return open(trail.pop());
    if (from && move !== "back" && trail.at(-1) !== from) trail.push(from);
    const fetched = move === "unmarked" && (await takeAhead());
    if (fetched) return present(fetched);
    const reply = await open(from, move);
    if (from && reply?.answer === from && move === "unmarked") {
      $("said").textContent = "This is the only answer left for you.";
    }
  });
}

function undo() {
  return moving(async () => {
    if (!(await saver.flush())) {
      if (contested) return;
      saver.discard(shown.answer); // what could not be saved is the last thing that was done
      mark = shown.mark;
      complain("");
      return showMark();
    }
    const reply = await ask("undo", {});
    if (!reply) return;
    if (reply.answer) await open(reply.answer);
    const answers = (count) => (count === 1 ? "1 answer" : `${count} answers`);
    const done = reply.restored ? `Undone for ${answers(reply.restored)}.` : "Nothing was undone.";
    const rest = reply.left_alone ? ` ${answers(reply.left_alone)} had changed since.` : "";
    $("said").textContent = done + rest;
  });
}

const actions = {
  full: () => give([], points),
  zero: () => give([], "0"),
  clear: () => give([], ""),
  same: () => lastGiven && change({ ...lastGiven, remark: mark.remark || lastGiven.remark }),
  keep: () => give(mark.items, mark.by_hand || (mark.items.length ? "" : `${shown.score ?? ""}`)),
  next: () => go("unmarked"),
  forward: () => go("forward"),
  back: () => go("back"),
  undo,
  help: () => $("help").showModal(),
};

document.addEventListener("click", (event) => {
  const action = event.target.closest("[data-do]")?.dataset.do;
  if (action) actions[action]();
  // After the mouse, Enter must mean Next and not the same button again.
  const isControl = event.target.closest("#entry :is([data-do], .desk-item), .desk-equal");
  if (isControl && event.detail) setTimeout(focusAnswer);
});
$("rubric").addEventListener("change", () => {
  give([...$("rubric").querySelectorAll(":checked")].map((box) => box.value), "");
  showMark();
});
$("work").addEventListener("change", (event) => {
  despiteOutputs = $("despite-outputs")?.checked ?? despiteOutputs;
  if (event.target.checked) change({});
});
$("points").addEventListener("input", () => give(mark.items, $("points").value, TYPING_PAUSE));
$("points").addEventListener("focus", () => $("points").select());
$("remark").addEventListener("input", () => change({ remark: $("remark").value }, TYPING_PAUSE));
for (const field of [$("points"), $("remark")]) {
  field.addEventListener("blur", () => saver.flush().then(showMark));
}
$("keep-stored").addEventListener("click", () => decide(false));
$("use-mine").addEventListener("click", () => decide(true));

$("new-item").addEventListener("submit", async (event) => {
  event.preventDefault();
  const [form, answer] = [event.target, shown.answer];
  const reply = await ask("item", Object.fromEntries(new FormData(form)));
  if (!reply) return;
  form.reset();
  forgetDrafts(form);
  showRubric(reply.rubric);
  focusAnswer();
  if (answer === shown.answer) give([...new Set([...mark.items, reply.item])], "");
  showMark();
});

listenForKeys({
  home: $("work"),
  keys: {
    Enter: actions.next,
    k: () => shown.undecided && actions.keep(),
    x: actions.clear,
    p: () => $("points").focus(),
    c: () => $("remark").focus(),
    a: () => $("new-item").elements.points.focus(),
  },
  isPaused: () => isMoving,
});

setInterval(() => document.hidden || isMoving || lookAhead(), RENEW_CLAIM);
addEventListener("beforeunload", (event) => {
  if (contested || $("saved").className === "failed") event.preventDefault();
});
addEventListener("pageshow", (event) => event.persisted && location.reload());
restoreDrafts();

const unsaved = saver.leftOver();
await moving(() => open(unsaved?.answer ?? first));
if (unsaved?.answer === shown.answer) {
  const { answer, seen, ...entered } = unsaved;
  mark = entered;
  chooseAs(unsaved);
  saver.put(unsaved);
  showMark();
} else if (unsaved && shown.total !== undefined) {
  saver.discard(unsaved.answer);
  complain(`The answer of your unsaved entry is gone. Your comment was: ${unsaved.remark}`);
}
