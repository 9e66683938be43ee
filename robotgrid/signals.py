"""The signals that ask a program to stop."""

import signal


def stop_signals() -> list[signal.Signals]:
    """ctrl+c, `kill`, and a closed terminal or ctrl+break. One that `nohup` ignores stays so."""
    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    known = [getattr(signal, name) for name in names if hasattr(signal, name)]
    return [one for one in known if one.name != "SIGHUP" or signal.getsignal(one) != signal.SIG_IGN]
