// Saves the boxes of formgrader's marking page, through its own models and keyboard manager.
// Only what staff changed is saved, and a box says so when it could not be.
(() => {
  "use strict";

  const TYPING_PAUSE = 500; // milliseconds
  const RETRY_PAUSE = 3000;
  const DECIMAL = /^(\d+[.,]?\d*|[.,]\d+)$/;

  const boxes = [];
  let requests = Promise.resolve(); // one at a time, since a score and its extra credit share a row

  /** An input, and the field of a grade or comment that it is saved to. */
  class Box {
    constructor(view, input, field) {
      Object.assign(this, { view, input, field });
      this.stored = this.valueIn(view.model); // as this box last saw it
      this.confirmed = false; // staff pressed a button, so even an unchanged value is saved
      input.prop("readOnly", false).on("change", () => this.save());
      boxes.push(this);
    }

    valueIn(model) {
      return model.get(this.field);
    }

    get isSaved() {
      return !this.problem() && this.typed() === this.stored && !this.confirmed;
    }

    save() {
      clearTimeout(this.timer);
      requests = requests.then(() => this.send()).catch(() => this.failed());
      return requests;
    }

    saveAfter(pause) {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.save(), pause);
    }

    async send() {
      if (this.problem()) return this.warn(this.problem());
      if (this.isSaved) return this.settle();
      const value = this.typed();
      // The server replaces the whole row, so start from what it holds now.
      const latest = this.view.model.clone();
      await latest.fetch();
      const theirs = this.valueIn(latest);
      if (theirs !== this.stored && theirs !== value) return this.offerChoice(theirs);
      // Silent, or formgrader would redraw the boxes while staff are typing in them.
      const row = { ...latest.attributes, [this.field]: value };
      await this.view.model.save(row, { wait: true, silent: true });
      this.stored = value;
      this.confirmed = false;
      this.settle();
    }

    settle() {
      this.warning?.remove();
    }

    failed() {
      this.view.$glyph.stop().hide();
      this.warn("The server did not take it. Trying again; keep this page open.");
      this.saveAfter(RETRY_PAUSE);
    }

    offerChoice(theirs) {
      const button = (label, keepMine) =>
        $('<button type="button" class="btn btn-default btn-xs">').text(label).on("click", () => {
          this.stored = theirs;
          if (!keepMine) {
            this.confirmed = false;
            this.input.val(theirs);
          }
          this.save();
        });
      this.warn(`Someone else has changed it to: ${theirs ?? "(empty)"}`);
      this.warning.append(button("Keep theirs", false), button("Save mine", true));
    }

    warn(reason) {
      const text = `Not saved. ${reason}`;
      // Drawing it again would swallow a click on one of its buttons.
      if (this.warning?.[0].isConnected && this.warning.data("text") === text) return;
      this.warning?.remove();
      this.warning = $('<div class="alert alert-danger not-saved" role="alert">');
      this.warning.text(text).data("text", text);
      this.input.closest(".panel-heading, .panel-footer").append(this.warning);
    }
  }

  /** A score or extra credit, with a decimal point or a decimal comma. */
  class PointsBox extends Box {
    constructor(view, input, field, maximum) {
      super(view, input, field);
      this.maximum = maximum;
    }

    typed() {
      const text = this.input.val().trim();
      return text === "" ? null : Number(text.replace(",", "."));
    }

    problem() {
      const text = this.input.val().trim();
      if (text === "" || (this.typed() === this.stored && !this.confirmed)) return "";
      if (!DECIMAL.test(text)) return `"${text}" is not a number of points, such as 1 or 0.5.`;
      if (this.typed() > this.maximum) return `The most for this cell is ${this.maximum}.`;
      return "";
    }

    confirm(value) {
      this.input.val(value);
      this.confirmed = true;
      this.save();
    }

    settle() {
      super.settle();
      showWhetherOpen(this.view);
    }
  }

  /** A comment. The browser keeps a draft of it until the server has it. */
  class CommentBox extends Box {
    constructor(view) {
      super(view, view.$comment, "manual_comment");
      this.key = `nbcloze-comment-${view.model.id}`;
      this.input.on("input", () => {
        this.saveAfter(TYPING_PAUSE);
        this.keepDraft();
      });
      this.restoreDraft();
    }

    valueIn(model) {
      return super.valueIn(model) ?? "";
    }

    typed() {
      return this.input.val();
    }

    problem() {
      return "";
    }

    keepDraft() {
      localStorage.setItem(this.key, JSON.stringify({ text: this.typed(), over: this.stored }));
    }

    restoreDraft() {
      const draft = JSON.parse(localStorage.getItem(this.key));
      if (!draft) return;
      if (draft.text !== this.stored) this.stored = draft.over;
      this.input.val(draft.text);
      autosize.update(this.input);
      this.save();
    }

    settle() {
      super.settle();
      if (this.isSaved) localStorage.removeItem(this.key);
      else this.keepDraft();
    }
  }

  function showWhetherOpen({ model, $score, $mark_graded }) {
    const open = model.get("needs_manual_grade");
    const hasScore = (model.get("manual_score") ?? model.get("auto_score")) !== null;
    $score.toggleClass("needs_manual_grade", open);
    $mark_graded.toggle(open && hasScore);
  }

  function takeOverGrade(view) {
    const { model } = view;
    const score = new PointsBox(view, view.$score, "manual_score", model.get("max_score"));
    const extra = new PointsBox(view, view.$extra_credit, "extra_credit", Infinity);
    const onClick = (selector, action) =>
      view.$(selector).on("click", () => {
        action();
        view.$score.select().focus();
      });
    onClick(".full-credit", () => score.confirm(model.get("max_score")));
    onClick(".no-credit", () => {
      score.confirm(0);
      extra.input.val(extra.typed() === null ? null : 0).trigger("change");
    });
    // A held score becomes a manual mark, which outlasts the next grading run.
    onClick(".mark-graded", () => score.confirm(score.input.val() || model.get("auto_score")));
    showWhetherOpen(view);
  }

  function takeOver(views, start) {
    for (const view of views.filter((each) => each.$el.length)) {
      view.undelegateEvents();
      start(view);
    }
  }

  async function leaveFor(address) {
    await Promise.all(boxes.map((box) => box.save()));
    const unsaved = boxes.find((box) => !box.isSaved);
    if (unsaved) unsaved.input.focus();
    else window.location = address;
  }

  function bindKeys() {
    const keys = formgrader.keyboard_manager;
    const moves = {
      "control-.": "next",
      "control-,": "prev",
      "control-shift-.": "next_incorrect",
      "control-shift-,": "prev_incorrect",
    };
    for (const [keybinding, move] of Object.entries(moves)) {
      const handler = () => leaveFor(formgrader.navigateTo(move));
      keys.register({ keybinding, handler, help: keys.help[keybinding] });
    }
  }

  // Formgrader binds its keys only after it has asked MathJax, which comes from the internet,
  // to say when it is done. Our maths is MathML already.
  window.MathJax ??= { Hub: { Startup: { signal: { Interest: (tell) => tell("End") } } } };

  $(document).on("DOMContentLoaded", () => {
    // A number input drops the comma of "0,5" before any script sees it.
    $(".score, .extra-credit").attr({ type: "text", inputmode: "decimal", autocomplete: "off" });
    // The stored values are yet to come, and would replace what was typed.
    $(".score, .extra-credit, .comment").prop("readOnly", true);
  });

  $(window).on("load", () => {
    formgrader.grades.once("sync", () => takeOver(formgrader.grade_uis, takeOverGrade));
    formgrader.comments.once("sync", () =>
      takeOver(formgrader.comment_uis, (view) => new CommentBox(view)),
    );
    bindKeys();
    $("li.previous a, li.next a").on("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return; // for another tab
      event.preventDefault();
      leaveFor(event.currentTarget.href);
    });
  });

  window.addEventListener("beforeunload", (event) => {
    if (boxes.some((box) => box instanceof PointsBox && !box.isSaved)) event.preventDefault();
  });
})();
