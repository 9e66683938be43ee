"""Keys that several screens share. One key means one thing everywhere."""

from textual.binding import Binding, BindingType

from robotgrid.worlds.grid import ACTIONS


def key(keys: str, action: str, name: str, tooltip: str, show: bool = False) -> Binding:
    """`name` goes in the footer if `show`, and with `tooltip` in the help and the palette."""
    return Binding(keys, action, name, show=show, tooltip=tooltip)


def arrows(verb: str, letters: bool = False) -> list[BindingType]:
    return [
        Binding(f"{way},{letter}" if letters else way, f"{verb}({index})", show=False)
        for index, (way, letter) in enumerate(zip(ACTIONS, "wsad", strict=True))
    ]


def digits(verb: str) -> list[BindingType]:
    """In a table world, 1 to 9 choose an action."""
    return [Binding(str(index + 1), f"{verb}({index})", show=False) for index in range(9)]


BACK = key("escape", "leave", "Back", "Close this, and go back", show=True)
LESSONS = key("k", "app.lessons", "Lessons", "Mend broken robots, one idea at a time", show=True)
LEVELS = key("l", "app.levels", "Levels", "Browse, search and edit levels", show=True)
HELP = key("question_mark", "app.help", "Help", "Every symbol and key", show=True)
QUIT = key("q", "app.quit", "Quit", "Leave robotgrid", show=True)
