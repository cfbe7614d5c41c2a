"""The report on a prediction: the hottest body, faulty sensors, and how far to trust the rest."""

from collections.abc import Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd
import xarray as xr

from ...learning.cooldown import scoring
from ...learning.cooldown.scoring import DEFAULT, MEAN, SVR, TUNED_SVR
from ...learning.cooldown.svr import SVRParameters
from ...learning.cooldown.trials import fold_count, is_fully_measured
from ...physics.cooldown.series import labels
from ..plots import BLUE, GREY, MAGNITUDE_MAP, TEMPERATURE_MAP, VERMILION, new_figure, plain
from ..report import Grid, Plot, Report, Section
from . import maps, trial_plots
from .maps import Scale

MAX_IN_A_GRAPH, MAX_IN_A_SOLID_GRAPH = 1_000, 100  # bodies; with more, the picture is a tangle
_MOST_NAMED = 6

Blocks = list[str | Plot | Grid]


def prediction_report(
    readings: xr.Dataset,
    prediction: xr.Dataset,
    scored: xr.Dataset,
    svrs: Mapping[str, SVRParameters],
    refusals: Mapping[str, str],
    *,
    causal: bool,
) -> Report:
    """`readings` are the healthy ones, with complete geometry. `refusals` says why a method is not in `scored`."""
    table = scoring.scores(scored).dropna(how="all")
    faults = fault_table(prediction)
    notes = list(readings.attrs.get("notes", []))
    if glitches := int(prediction["glitches"].sum()):
        notes.insert(0, f"Single wild readings were left out: {glitches:,}.")
    if causal:
        notes.append("Each estimate uses only the readings up to its own time; the SVR still sees later ones.")
    sections: dict[str, Blocks] = {
        "The hottest body": [_hottest_plot(readings, prediction)],
        "The temperature field": _field_plots(readings, prediction),
        "Errors on held-out sensors": _trial_blocks(scored, table, svrs, refusals),
        "Sensors": _sensor_blocks(prediction, faults),
        "The contact graph": _graph_blocks(readings),
    }
    return Report(
        title="Core cooldown: predicted temperatures",
        conclusion=" ".join([_hottest_verdict(prediction), _score_verdict(table), _fault_verdict(faults), *notes]),
        figures=_key_figures(readings, prediction, table, faults),
        sections=[Section(title=title, blocks=blocks) for title, blocks in sections.items() if blocks],
    )


def fault_table(prediction: xr.Dataset) -> pd.DataFrame:
    fault = prediction["fault"]
    meanings = dict(zip(fault.attrs["flag_values"], fault.attrs["flag_meanings"].split(), strict=True))
    rods = np.flatnonzero(fault.values)
    return pd.DataFrame(
        {
            "Sensor": np.array(labels(prediction))[rods],
            "Fault": [meanings[code] for code in fault.values[rods]],
            "Left out from [s]": prediction["fault_time"].values[rods],
        }
    )


def _hottest_at(prediction: xr.Dataset, row: int) -> tuple[str, str]:
    """Which body and when, and its temperature with the band."""
    moment = prediction[["hottest", "hottest_low", "hottest_high", "hottest_rod"]].isel(time=row)
    low, high = float(moment["hottest_low"]), float(moment["hottest_high"])
    body = f"body {labels(prediction)[int(moment['hottest_rod'])]} at {float(moment['time']):,.0f} s"
    return body, f"{float(moment['hottest']):,.1f} K (95% band {low:,.1f} to {high:,.1f} K)"


def _peak_row(prediction: xr.Dataset) -> int:
    return int(np.nanargmax(prediction["hottest"].values))


def _hottest_verdict(prediction: xr.Dataset) -> str:
    body, temperature = _hottest_at(prediction, _peak_row(prediction))
    return f"The highest temperature is {temperature}, in {body}."


def _score_verdict(table: pd.DataFrame) -> str:
    if DEFAULT not in table.index:
        return "No sensor could be held out, so the prediction is unchecked."
    errors = table[scoring.MEAN_KELVIN]
    rivals = {SVR: "the paper's SVR", MEAN: "the plain mean of the sensors"}
    others = " and ".join(f"{errors[name]:.3g} K for {words}" for name, words in rivals.items() if name in errors)
    verdict = f"On held-out sensors the prediction misses by {errors[DEFAULT]:.3g} K on average, against {others}."
    if errors.min() < 0.95 * errors[DEFAULT]:
        verdict += f" On these data, the method '{errors.idxmin()}' does better, with {errors.min():.3g} K."
    if (coverage := table[scoring.COVERAGE][DEFAULT]) < 80:
        verdict += f" The 95% band held only {coverage:.0f}% of them, so take the bands as too narrow."
    return verdict


def _fault_verdict(faults: pd.DataFrame) -> str:
    if faults.empty:
        return "No sensor looks stuck or drifting."
    named = ", ".join(f"{sensor} ({fault})" for sensor, fault, _ in faults.head(_MOST_NAMED).itertuples(index=False))
    more = f" and {len(faults) - _MOST_NAMED} more" if len(faults) > _MOST_NAMED else ""
    return f"Flagged and left out: {named}{more}."


def _key_figures(
    readings: xr.Dataset, prediction: xr.Dataset, table: pd.DataFrame, faults: pd.DataFrame
) -> dict[str, str]:
    sensors = int(readings["temperature"].notnull().any("time").sum())
    errors = {
        f"Held-out error: {method}": f"{row[scoring.MEAN_KELVIN]:.3g} K ({row[scoring.MEAN_PERCENT]:.2f}%)"
        for method, row in table.drop(scoring.INVERSE_DISTANCE, errors="ignore").iterrows()
    }
    return {
        "Hottest body, at its peak": _hottest_at(prediction, _peak_row(prediction))[1],
        **errors,
        "Hottest body, at the end": _hottest_at(prediction, -1)[1],
        "Bodies": f"{readings.sizes['rod']:,}, of which {sensors:,} measured",
        "Flagged sensors": f"{len(faults):,}",
    }


def _hottest_plot(readings: xr.Dataset, prediction: xr.Dataset) -> Plot:
    time, time_label = trial_plots.time_axis(prediction)
    figure, (whole, close) = new_figure(2, size=(8, 5.2), sharex=True, height_ratios=[2, 1])
    hottest, low, high = (prediction[name].values for name in ("hottest", "hottest_low", "hottest_high"))
    hottest_read = readings["temperature"].max("rod").values
    for axes, base in ((whole, 0), (close, hottest)):
        axes.fill_between(time, low - base, high - base, color=VERMILION, alpha=0.25, linewidth=0, label="95% band")
        axes.plot(time, hottest - base, color=VERMILION, label="Hottest body")
        axes.plot(time, hottest_read - base, color="black", linestyle=":", label="Hottest healthy sensor")
    whole.plot(time, readings["temperature"].min("rod"), color=GREY, linewidth=0.8, label="Coldest healthy sensor")
    whole.set_ylabel("Temperature [K]")
    whole.legend()
    close.set(xlabel=time_label, ylabel="Less the hottest [K]")
    return Plot.of(figure, "The hottest body at each time, whether or not it has a sensor. Below, its band enlarged.")


def _field_plots(readings: xr.Dataset, prediction: xr.Dataset) -> Blocks:
    row = int((readings["temperature"].max("rod") - readings["temperature"].min("rod")).argmax("time"))
    moment = prediction.isel(time=row)
    temperature, reach = moment["corrected"].values, scoring.BAND * moment["uncertainty"].values
    reach[(moment["fault_time"] <= moment["time"]).values] = np.nan  # theirs spans the faulty reading too
    sensors = readings["temperature"][row].notnull().values
    fields = [("Temperature", temperature, Scale.spanning("Temperature [K]", TEMPERATURE_MAP, temperature))]
    if is_fully_measured(readings):
        sensors[:] = False  # a dot on every body would say nothing
    else:
        fields.append(("Uncertainty", reach, Scale.spanning("95% band, ± [K]", MAGNITUDE_MAP, reach, np.zeros(1))))

    where = ", in slices through the hottest body" if maps.is_solid(readings) else ""
    when = f"at {float(moment['time']):,.0f} s, when the readings differ most{where}."
    plots: Blocks = []
    for name, values, scale in fields:
        if maps.is_solid(readings):
            figure = maps.slices(readings, values, scale, through=int(moment["hottest_rod"]), marked=sensors)
        else:
            figure = maps.side_by_side(readings, {"": values}, scale, marked=sensors)
        plots.append(Plot.of(figure, f"{name} {when}" + " Dots are sensors." * bool(sensors.any())))
    return plots


def _trial_blocks(
    scored: xr.Dataset, table: pd.DataFrame, svrs: Mapping[str, SVRParameters], refusals: Mapping[str, str]
) -> Blocks:
    blocks: Blocks = [f"'{method}' is not scored. {reason}" for method, reason in refusals.items()]
    if table.empty:
        return [*blocks, "Holding sensors out takes at least three that are read at the same times."]

    caption = "Percent is of the temperature in kelvin, which flatters small differences: compare with the last rows."
    blocks += [_protocol(scored), Grid.of(table.round(2).reset_index(names="Method"), caption)]
    if TUNED_SVR in svrs:
        settings = ", ".join(f"{name} = {value:g}" for name, value in asdict(svrs[TUNED_SVR]).items())
        overlap = " The later rounds score sensors that took part in that choice." * (fold_count(scored) > 1)
        blocks.append(f"The SVR tuned itself, without the first round's hidden readings, to {settings}.{overlap}")
    if not trial_plots.pictured_methods(scored):
        return blocks

    row = trial_plots.map_row(scored)
    dots = f" {'Ringed' if maps.is_solid(scored) else 'Dotted'} bodies were never hidden." * (fold_count(scored) == 1)
    return [
        *blocks,
        Plot.of(
            trial_plots.measured_and_predicted(scored, row),
            f"Measured and predicted temperatures at {float(scored['time'][row]):,.0f} s.{dots}",
        ),
        Plot.of(trial_plots.worst_rods(scored), "The body on which each method does worst."),
        Plot.of(trial_plots.errors_over_time(scored), "The held-out bodies' errors over time."),
        Plot.of(
            trial_plots.error_map(scored, scoring.signed_errors(scored), "K"),
            "Each held-out body's error, averaged over time; blue is predicted too cold. The scales differ.",
        ),
    ]


def _protocol(scored: xr.Dataset) -> str:
    count, opening = int((scored["fold"] >= 0).sum()), float(scored["opening"] - scored["time"][0])
    period = f"after the first {opening:,.3g} s" if opening else "for the whole recording"
    rounds = f"In {fold_count(scored)} rounds, {count:,} sensors were hidden in turn"
    if fold_count(scored) == 1:
        rounds = f"Nearly every body is measured, so, as in the paper, {count:,} random ones were hidden"
    return (
        f"{rounds} {period}. Each method predicted them from the rest, at {scored.sizes['time']:,} of the times. "
        "The prediction above uses every healthy sensor."
    )


def _sensor_blocks(prediction: xr.Dataset, faults: pd.DataFrame) -> Blocks:
    if faults.empty:
        return []
    time, time_label = trial_plots.time_axis(prediction)
    rods = np.flatnonzero(prediction["fault"].values)[:3]
    figure, (row,) = new_figure(1, len(rods), size=(1 + 3.4 * len(rods), 3.3), squeeze=False, sharey=True)
    for axes, rod in zip(row, rods, strict=True):
        axes.plot(time, prediction["temperature"][:, rod], color="black", label="As read")
        axes.plot(time, prediction["corrected"][:, rod], color=BLUE, linestyle="--", label="As used")
        axes.set(title=plain(labels(prediction)[rod]), xlabel=time_label)
    row[0].set_ylabel("Temperature [K]")
    row[0].legend()
    return [
        "A real hot spot at one sensor looks like a drift, so the hottest body's band still covers drifting readings.",
        Grid.of(faults, "Flagged sensors. From the time given, an estimate stands in for their readings."),
        Plot.of(figure, "The first flagged sensors' readings, beside what the others imply."),
    ]


def _graph_blocks(readings: xr.Dataset) -> Blocks:
    if not 3 <= readings.sizes["rod"] <= (MAX_IN_A_SOLID_GRAPH if maps.is_solid(readings) else MAX_IN_A_GRAPH):
        return []
    caption = (
        f"The {readings.sizes['contact']:,} contacts that the SVR works on. In the embedding, which comes from the "
        "graph's Laplacian, bodies lie near each other if they are closely coupled."
    )
    return [Plot.of(maps.contact_graph(readings), caption)]
