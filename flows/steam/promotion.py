"""Whether a schedule's new ensemble takes the place of its current one."""

from pathlib import Path

from ...infra.archive import Archive, point
from ...tasks.steam.train import score_saved
from .retrain import CASES, ENSEMBLE


def judge_once(result: Path, cases: Path | None, archive: Archive) -> str:
    """The verdict on a training on `cases`, or else on a retraining, which holds its own."""
    verdict = archive.verdict_on(result)
    if not verdict.exists():
        candidate, cases = (result, cases) if cases else (result / ENSEMBLE, result / CASES)
        verdict.write_text(f"{promote(candidate, cases, archive.current)}\n", encoding="utf-8")
    return verdict.read_text(encoding="utf-8").strip()


def promote(candidate: Path, cases: Path, current: Path) -> str:
    """Point `current` at the candidate unless it scores worse, and say which.

    Both sit the same test: the held-out share of the candidate's cases, on which no ensemble ever trains.
    """
    verdict = f"{candidate} is the first ensemble."
    if current.exists():
        new, old = (score_saved(model, cases).overall for model in (candidate, current))
        verdict = f"{candidate} has a mean error of {new:.3g}%, and {current.resolve()} has {old:.3g}%."
        if not new <= old:
            return f"{verdict} The current one stays."
    point(current, candidate)
    return f"{verdict} The new one is now current."
