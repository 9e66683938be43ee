"""What is said under a contract's rooms: while the robots perform, and how a try ended."""

import textwrap
from collections.abc import Sequence

from robotgrid.formatting import join_words, signed, star_rating, with_count
from robotgrid.game.contracts.contract import clauses_used
from robotgrid.game.contracts.misbehaviour import Misbehaviour
from robotgrid.game.contracts.puzzle_session import ContractAttempt
from robotgrid.levels.events import EVENTS, TILE_EVENTS
from robotgrid.mdp.episode import Move
from robotgrid.render.contract_playback import Phase, TryPlayback
from robotgrid.render.event_animations import act_of, acted_event
from robotgrid.settings import Settings
from robotgrid.ui.widgets.text_panel import Paragraph

LINES_NARRATED = 4  # the note is never shorter than this, so the rooms above it keep their size
LEARNING = "It cannot read your order. It is trying moves, and counting its pay…"
WALKING = "It has made up its mind. Here it goes…"
KNOCKING = "Knock, knock. An inspector wants to try your contract in one more room."


def commentary(playback: TryPlayback, width: int) -> list[Paragraph]:
    """While a room has the stage, the last few things that happened there, and what each paid."""
    if playback.phase is Phase.LEARNING:
        return [Paragraph(LEARNING)]
    if playback.phase is Phase.KNOCKING:
        return [Paragraph(KNOCKING, "gold", bold=True)]
    told = [words for words in map(move_in_words, playback.moves) if words]
    *earlier, latest = [WALKING, *told][-LINES_NARRATED:]

    def lines_in(words: str) -> int:
        return len(textwrap.wrap(words, max(1, width)))

    while earlier and sum(map(lines_in, [*earlier, latest])) > LINES_NARRATED:
        del earlier[0]
    return [*(Paragraph(words, "dim") for words in earlier), Paragraph(latest, bold=bool(told))]


def move_in_words(move: Move) -> str:
    """Such as "Smash! It breaks a vase: -2." Empty for a step in which nothing else happens.

    One deed can be several events, so it is called unpaid only if none of its tile's is priced.
    """
    events = [event for event in dict.fromkeys(move.events) if event.name != "step"]
    told = [event for event in events if event.price]
    if not any(EVENTS[event.name] in TILE_EVENTS for event in told):
        acted = [event for event in events if event.name == acted_event(move)]
        notable = [event for event in events if EVENTS[event.name].told_as or move.ended]
        told = list(dict.fromkeys((acted or notable)[:1] + told))

    act = act_of(move)
    sentences = [act.sound] if act else []
    for event in told:
        pay = event.price * move.events.count(event)
        when = EVENTS[event.name].when.capitalize()
        sentences.append(f"{when}: {signed(pay) if pay else 'no pay, no fine'}.")
    return " ".join(sentences)


def charge(misbehaviour: Misbehaviour) -> Paragraph:
    return Paragraph(f"{misbehaviour.name}. {misbehaviour.deed}", "bad", bold=True)


def excuse(misbehaviour: Misbehaviour) -> Paragraph:
    return Paragraph(f"“{misbehaviour.excuse}”", "robot")


def new_in_gallery(
    new_finds: Sequence[Misbehaviour], told: Misbehaviour | None = None
) -> list[Paragraph]:
    """`told` is the one that has just been described, if the others were in other rooms."""
    if not new_finds:
        return []
    names = join_words(
        [one.name if told in (None, one) else f"{one.name} (in another room)" for one in new_finds]
    )
    return [Paragraph(f"New in your gallery (G): {names}.", "gold", key="G")]


def debrief(settings: Settings) -> list[Paragraph]:
    paragraphs = [Paragraph(settings.debrief, bold=True), Paragraph(settings.source, "dim")]
    return [paragraph for paragraph in paragraphs if paragraph.text]


def contract_won(attempt: ContractAttempt) -> Paragraph:
    win = attempt.tries[-1]
    used = clauses_used(win.choice)
    prices = with_count(used, "non-zero price")
    words = f"{star_rating(attempt.stars_of(win))}  It obeys, with {prices}"
    if attempt.survey is None:
        words += "; par is not known yet."
    elif used == attempt.survey.par:
        words += ". That is par: no fewer will do."
    else:
        words += f". Par, the fewest that will do, is {attempt.survey.par}."
    return won(words, win.hints)


def won(words: str, hints: int) -> Paragraph:
    if hints:
        words += " The hint cost a star."
    return Paragraph(words, "gold", bold=True, key="enter")
