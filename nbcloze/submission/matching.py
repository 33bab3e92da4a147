"""Which of a student's cells stands for which cell of the master.

The rules run in order, each on what the last left over: grade id, cell id, the same text, the look
of an answer, similar text, and position. What remains is the student's own.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from nbcloze.analysis.equality import code_key
from nbcloze.analysis.names import bound_names
from nbcloze.analysis.prose import text_key
from nbcloze.analysis.tokens import has_code, token_text
from nbcloze.master.blanks import BLANK
from nbcloze.master.model import GUARD_ID, Master, MasterCell, Role, cell_digest
from nbcloze.results import Hold, HoldKind
from nbcloze.submission.pairing import Matching, Pairing, longest_run, question_cells
from nbcloze.submission.parsing import ParsedNotebook
from nbcloze.submission.similarity import (
    additions,
    fit,
    is_unfinished,
    similarity,
)

FOREIGN = Hold(HoldKind.OTHER_ASSIGNMENT)

_CONVINCING = 1.0
_PLAUSIBLE, _PLAUSIBLE_TEXT = 0.6, 0.8
_IN_PLACE = 0.35  # what standing in an answer's place adds to the evidence
_TIE = 0.1
_RECOGNISED = 0.8  # the similarity of a given cell that is still the master's
_MANY = 4  # prompts and tests: one edit of the master would not rewrite that many
_EDITED = {Role.FREE: 0.6, Role.GIVEN: 0.85, Role.TEST: 0.85}
_DISTINCTIVE = 15  # characters: a shorter text could be in any cell


def match(master: Master, notebook: ParsedNotebook) -> Matching:
    matcher = _Matcher(master, notebook)
    matcher.by_identity()
    matcher.by_same_text()
    matcher.settle_copies()
    matcher.by_look()
    matcher.by_similar_text()
    matcher.find_older_cells()
    matcher.by_position()
    matcher.by_additions()
    matcher.drop_repeats()
    matcher.find_drafts()
    matcher.find_newer_cells()
    matcher.doubt_missing_answers()
    matcher.doubt_assignment()
    matcher.drop_old_prose()
    return matcher.result


class _Matcher(Pairing):
    def by_identity(self) -> None:
        by_grade_id = {cell.grade_id: cell for cell in self.master.cells if cell.grade_id}
        by_id = {cell.id: cell for cell in self.master.cells}
        for at, cell in enumerate(self.cells):
            slots = [by_grade_id.get(cell.grade_id), *map(by_id.get, cell.ids)]
            if slot := next(filter(None, slots), None):
                self.claims[at] = slot
                is_as_issued = self.manifest.get(slot.id) == cell_digest(cell.source) or (
                    cell.fits_checksum and slot.role is not Role.ANSWER
                )
                if is_as_issued and cell_digest(cell.source) != cell_digest(slot.released):
                    self.result.outdated.add(at)

    def by_same_text(self) -> None:
        by_text, by_code = defaultdict(list), defaultdict(list)
        for slot in self.master.cells:
            by_text[text_key(slot.released)].append(slot)
            if slot.kind == "code":
                by_code[code_key(slot.released)].append(slot)
                if token_text(slot.released) != text_key(slot.released):  # it may lose its comments
                    by_text[token_text(slot.released)].append(slot)
        by_text.pop("", None)
        by_code.pop("", None)
        prompts = {s: text_key(s.released) for s in self.master.cells if s.role is Role.FREE}
        taken, previous = set(self.claims.values()), -1
        for at, text in enumerate(self.texts):
            if at not in self.claims:
                slots = by_text.get(text) or by_code.get(code_key(self.codes[at]))
                # A scratch cell still starts with its prompt, whatever has been tried out below.
                slots = slots or [
                    slot
                    for slot, prompt in prompts.items()
                    if len(prompt) >= _DISTINCTIVE and text.startswith(prompt)
                ]
                if slots:
                    self.claims[at] = min(slots, key=lambda s: (s.index < previous, s in taken))
                    taken.add(self.claims[at])
            previous = self.claims[at].index if at in self.claims else previous

    def settle_copies(self) -> None:
        """Of several cells that claim one place, the one with the work takes it."""
        rivals = defaultdict(list)
        for at, slot in self.claims.items():
            rivals[slot].append(at)
        for slot, places in rivals.items():
            unchanged = [at for at in places if self.is_as_released(at, slot)]
            changed = [at for at in places if at not in unchanged]
            if slot in self.code_slots and len(places) > 1:
                # A copy keeps its labels when it is used for another question.
                changed = [at for at in changed if not self.answers_another(at, slot)]
            if slot.role is Role.ANSWER:
                finished = [at for at in changed if not is_unfinished(self.codes[at], slot)]
                rivals[slot] = finished or changed or unchanged
            else:
                rivals[slot] = changed if slot.role is Role.FREE else unchanged
            rivals[slot] = rivals[slot] or places
            self.result.copies.update(unchanged)
        in_order = longest_run({at: slot for slot, places in rivals.items() for at in places})
        for slot, places in rivals.items():
            self.assign(slot, next((at for at in places if at in in_order), places[0]))
        self.result.added -= self.result.copies
        self.find_anchors()
        for slot in self.code_slots:
            self.doubt_versions(slot, rivals.get(slot, ()))

    def by_look(self) -> None:
        """Code that was retyped elsewhere, or lost its metadata."""
        if not any(map(self.is_open, self.code_slots)):
            return
        candidates: dict[MasterCell, dict[int, float]] = defaultdict(dict)
        for at in sorted(self.result.added):
            looks = {slot: self.fit(at, slot) for slot in self.code_slots}
            if has_code(self.codes[at]) and not self.looks_given(at, max(looks.values())):
                scores = {s: look + _IN_PLACE * self.in_place(at, s) for s, look in looks.items()}
                for slot, score in scores.items():
                    if score > max(scores.values()) - _TIE and self.may_take(at, slot):
                        candidates[slot][at] = score
        for slot in sorted(candidates, key=lambda slot: -max(candidates[slot].values())):
            scores_at = {at: s for at, s in candidates[slot].items() if at in self.result.added}
            sure = [at for at in scores_at if self.fit(at, slot) >= _CONVINCING] or [*scores_at]
            # As among labelled copies: finished work first, and then what stands in its place.
            places = [at for at in sure if not is_unfinished(self.codes[at], slot)] or sure
            if places:
                at = max(places, key=lambda at: (self.in_place(at, slot), scores_at[at]))
                self.doubt_versions(slot, places)
                self.doubt_question(at, slot, [s for s in candidates if at in candidates[s]])
                self.adopt(slot, at)
        self.find_anchors()

    def by_similar_text(self) -> None:
        """Given cells that were edited and lost their metadata."""
        for slot in self.master.cells:
            if slot.role is not Role.ANSWER and slot not in self.result.owner:
                text = text_key(slot.released)
                options = [(similarity(self.text(at), text), at) for at in self.result.added]
                score, at = max(options, default=(0, 0))
                if score >= _EDITED[slot.role] and not self.may_be_an_answer(at):
                    self.assign(slot, at)
                    if self.cells[at].fits_checksum:
                        self.result.outdated.add(at)
        self.find_anchors()

    def find_older_cells(self) -> None:
        """Cells of an earlier release that have since lost their ids, or left the master."""
        for slot, at in self.result.owner.items():
            differs = slot.role is not Role.ANSWER and not self.is_as_released(at, slot)
            if differs and self.is_stamped(at):
                self.result.outdated.add(at)
        prose = (at for at in self.result.added if self.cells[at].kind == "markdown")
        self.old_prose = {at for at in prose if self.is_stamped(at)}

    def by_position(self) -> None:
        for slot in sorted(self.master.answers, key=lambda slot: slot in self.result.owner):
            if slot in self.result.found or not self.is_open(slot):
                continue
            missing = slot not in self.result.owner
            strays = list(self.strays(slot))
            if missing and self.is_newer(slot):
                # Nothing was typed in its place, unless it is a written answer with a new id.
                strays = [at for at in strays if slot.kind != "code" and self.cells[at].grade_id]
            here = [at for at in strays if self.in_place(at, slot)]
            if slot.kind == "code":
                here = here if missing else []  # beside the stub, they run as they stand
                here.sort(key=lambda at: -self.fit(at, slot))
            elif not here and missing and len(strays) == len(self.open_written()) == 1:
                here = strays
            if here:
                self.adopt(slot, here[0])
                self.find_anchors()

    def by_additions(self) -> None:
        """An answer that was typed into, or merged with, a cell meant for something else."""
        if not self.code_slots:
            return
        hosts = {
            host: additions(self.cells[at], host)
            for host, at in self.result.owner.items()
            if host.role is not Role.ANSWER and not self.is_as_released(at, host)
        }
        for host, code in hosts.items():
            slot = max(self.code_slots, key=lambda slot: fit(code, slot, self.master))
            convincing = fit(code, slot, self.master) >= _CONVINCING
            if convincing and self.is_empty(slot) and not is_unfinished(code, slot):
                self.adopt(slot, self.result.owner.pop(host))
                self.find_anchors()

    def drop_repeats(self) -> None:
        """Code that ran a second time could undo, or redo, what comes between."""
        if not self.result.added:
            return
        kept = [self.cells[at].source for at in self.result.owner.values()]
        texts = {source.strip() for source in kept}
        known = {code_key(self.codes[at]) for at in self.result.owner.values()}
        known |= {code_key(cell.released) for cell in self.master.cells if cell.kind == "code"}
        for at in sorted(self.result.added):
            cell = self.cells[at]
            code = code_key(cell.source) if cell.kind == "code" else ""
            if self.text(at) and cell.source.strip() in texts and not cell.attachments:
                self.result.copies.add(at)
            elif code and code in known:
                self.result.echoes.add(at)
        self.result.added -= self.result.copies

    def find_drafts(self) -> None:
        """A version with blanks left in it must not undo the finished one, wherever it stood."""
        if not self.code_slots:
            return
        for at in self.result.added - self.result.echoes:
            if self.cells[at].kind == "code" and BLANK in self.codes[at]:
                slot = max(self.code_slots, key=lambda slot: self.fit(at, slot))
                is_version = self.fit(at, slot) >= _CONVINCING and not self.is_open(slot)
                if is_version and is_unfinished(self.codes[at], slot):
                    self.result.drafts[at] = slot

    def find_newer_cells(self) -> None:
        missing = {slot for slot in self.master.cells if slot not in self.result.owner}
        self.result.never_had = {slot for slot in missing if self.is_newer(slot)}
        if not self.result.by_nbgrader:
            return
        # With no manifest to go by, a question that has left no trace is taken to be a newer one.
        for slot in self.master.answers:
            setting = question_cells(self.master, slot)
            if setting and missing.issuperset([slot, *setting]):
                self.result.never_had.update([slot, *setting])

    def doubt_missing_answers(self) -> None:
        for slot in self.master.answers:
            missing = slot not in self.result.owner
            if slot not in self.result.never_had and not slot.is_manual and self.is_empty(slot):
                # Beside the stub, added cells run as they stand.
                strays = (at for at in self.strays(slot) if missing or self.may_belong(at, slot))
                if any(True for _ in strays):
                    kind = HoldKind.ANSWER_MISSING if missing else HoldKind.ANSWER_EMPTY
                    self.result.doubts.append(Hold(kind, (slot.name,)))

    def doubt_assignment(self) -> None:
        given = {s: at for s, at in self.result.owner.items() if s.role is not Role.ANSWER}
        given = {s: at for s, at in given.items() if s.id != GUARD_ID and self.text(at)}
        known = {
            slot
            for slot, at in given.items()
            if similarity(self.text(at), text_key(slot.released)) > _RECOGNISED
        }
        own = self.result.added - self.result.echoes
        strange = len(given) - len(known) + sum(bool(self.text(at)) for at in own)

        # A course's assignments share their boilerplate, but not their questions.
        questions = self.telling_cells()
        asked = len(questions & known)
        other_questions = strange > asked and 2 * asked < len(questions)
        # They often share names too, such as X and model, which makes any answer seem to fit.
        no_question = asked == 0 and len(questions) >= _MANY and strange >= _MANY
        is_unknown = bool(questions) and not known and not any(c.grade_id for c in self.cells)
        is_strange = other_questions or is_unknown or strange > len(known)
        if no_question or (is_strange and not self.answers_fit()):
            self.result.doubts[:] = [FOREIGN]

    def answers_fit(self) -> bool:
        """Whether at least half of the code answers look like this assignment's."""
        owned = [(self.result.owner[s], s) for s in self.code_slots if s in self.result.owner]
        fitting = sum(self.fit(at, slot) >= _CONVINCING for at, slot in owned)
        return 2 * fitting >= max(len(self.code_slots), 1)

    def drop_old_prose(self) -> None:
        """It is not the student's. Old code stays, since their answers may rest on it."""
        if FOREIGN not in self.result.doubts:
            self.result.added -= self.old_prose

    def telling_cells(self) -> set[MasterCell]:
        """The prompts and visible tests by which this assignment can be told from another."""
        uses = Counter(self.given_texts)
        cells = {c for slot in self.master.answers for c in question_cells(self.master, slot)}
        cells = {cell for cell in cells if cell.kind != "code" or has_code(cell.released)}
        cells = {cell for cell in cells if uses[text_key(cell.released)] == 1}
        # A short line, such as a title or "Your answer:", could be in any assignment.
        return {c for c in cells if c.kind == "code" or len(text_key(c.released)) >= _DISTINCTIVE}

    def doubt_versions(self, slot: MasterCell, places: Sequence[int]) -> None:
        """In the answer's own place, versions run in the student's order. Elsewhere, who knows."""
        differ = len({code_key(self.codes[at]) for at in places}) > 1
        if differ and not any(self.in_place(at, slot) for at in places):
            self.result.doubts.append(Hold(HoldKind.TWO_ANSWERS, (slot.name,)))

    def doubt_question(self, at: int, slot: MasterCell, suited: Sequence[MasterCell]) -> None:
        twins = sum(self.text(each) == self.text(at) for each in self.result.added)
        others = [each for each in suited if each is not slot and each not in self.result.found]
        if len(others) >= twins:
            self.result.doubts.append(Hold(HoldKind.TWO_QUESTIONS, (slot.name, others[0].name)))

    def may_take(self, at: int, slot: MasterCell) -> bool:
        if not self.is_open(slot) or not self.is_plausible(at, slot):
            return False
        if slot not in self.result.owner:
            return True
        is_better = self.is_empty(slot) or not is_unfinished(self.codes[at], slot)
        return is_better and self.fit(at, slot) + _IN_PLACE * self.in_place(at, slot) >= _CONVINCING

    def may_belong(self, at: int, slot: MasterCell) -> bool:
        """Whether a cell that stands elsewhere looks more like this answer than like another."""
        if not self.is_plausible(at, slot) or self.in_place(at, slot):
            return False
        return all(self.fit(at, slot) >= self.fit(at, each) for each in self.code_slots)

    def is_plausible(self, at: int, slot: MasterCell) -> bool:
        """Any two short lines are somewhat alike, so text alone must be closer."""
        defines = bound_names(self.codes[at]) & bound_names(slot.solved)
        return self.fit(at, slot) >= (_PLAUSIBLE if defines else _PLAUSIBLE_TEXT)

    def answers_another(self, at: int, slot: MasterCell) -> bool:
        own = self.fit(at, slot)
        return own < _CONVINCING <= max(self.fit(at, other) for other in self.code_slots)

    def looks_given(self, at: int, as_answer: float) -> bool:
        """Whether it is more like an edited copy of a given cell than like any answer."""
        best = max((similarity(self.text(at), text) for text in self.given_texts), default=0)
        return best >= _EDITED[Role.GIVEN] and as_answer < 2 * best

    def may_be_an_answer(self, at: int) -> bool:
        missing = [slot for slot in self.master.answers if slot not in self.result.owner]
        return not self.looks_given(at, 0) and any(self.in_place(at, slot) for slot in missing)
