"""The reports that span both papers."""

from itertools import islice

from .report import Report


def demo_report(scan: Report, ensemble: Report, rods: Report, prediction: Report) -> Report:
    return Report(
        title="Steam generators and a core cooldown",
        conclusion=(
            f"Steam generators: {ensemble.conclusion}\n"
            f"Core cooldown, on a simulated infrared film: {rods.conclusion} {prediction.conclusion}"
        ),
        figures=_leading(scan, 2) | _leading(ensemble, 2) | _leading(rods, 1) | _leading(prediction, 3),
        sections=[section for part in (scan, ensemble, rods, prediction) for section in part.as_sections()],
    )


def reproduction_report(steam: Report, cooldown: Report) -> Report:
    return Report(
        title="Both papers, reproduced",
        conclusion=f"Steam generators: {steam.conclusion}\nCore cooldown: {cooldown.conclusion}",
        figures=steam.figures | cooldown.figures,
        sections=[*steam.as_sections(), *cooldown.as_sections()],
    )


def _leading(report: Report, count: int) -> dict[str, str]:
    return dict(islice(report.figures.items(), count))
