import tracemalloc

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import tifffile
import xarray as xr
from PIL import Image
from rod_films import AMBIENT, film
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform

import hotleg
from hotleg.physics.cooldown.camera import Camera
from hotleg.physics.cooldown.camera import film as simulated_film
from hotleg.physics.cooldown.extraction import assemble, measure
from hotleg.physics.cooldown.rigs import RIGS
from hotleg.physics.cooldown.simulator import simulate
from hotleg.physics.cooldown.survey import survey

FAINT = {"contrast": (-13, -5), "noise": 3}
CONDITIONS = {
    "dark gaps": {},
    "bright gaps": {"contrast": (50, 20)},
    "contrast that changes sign": {"contrast": (40, -30), "gaps": "smooth"},
    "faint dark gaps": FAINT,
    "faint bright gaps": {"contrast": (13, 5), "noise": 3, "gaps": "smooth"},
    "gaps at the bundle's mean": {"gaps": "flat"},
    "radius 5": {"radius": 5},
    "radius 25": {"radius": 25, "rods": 12},
    "7 rods": {"rings": 1, "radius": 20},
    "500 rods": {"rods": 500, "radius": 5, "fill": 0.8},
    "two sizes": {"sizes": (0.7, 1.3), "gaps": "smooth"},
    "radii from 5 to 24": {"sizes": (0.5, 0.5, 0.7, 1, 1.5, 2.4), "rods": 40},
    "a partly filled tube": {"fill": 0.4, "rods": 30},
    "no tube": {"tube": False, "gaps": "flat", "contrast": (-300, -100), "drift": 10},
    "a lattice with vacancies, knocked by its pitch": {
        "rings": 4,
        "radius": 6,
        "missing": 3,
        "jump": 12,
        "tube": False,
    },
    "rods held apart": {"rings": 3, "pitch": 1.3, "gaps": "smooth"},
    "drift": {"drift": 15},
    "a faint scene, knocked": {"jump": 18, **FAINT},
    "a late start": {"start": 0.5, "contrast": (-25, -13), "noise": 2},
    "one frame": {"frames": 1},
    "no noise or blur": {"noise": 0, "blur": 0, "faulty": 0},
}


def stack_of(frames):
    return xr.Dataset({"temperature": (("time", "y", "x"), frames)}, {"time": np.arange(len(frames))})


def true_rods(series, centres, within):
    """Which true rod each found one is, having checked that each was found once."""
    distance, rod = KDTree(centres).query(np.column_stack([series.x, series.y]))
    assert sorted(rod) == list(range(len(centres)))
    assert distance.max() < within
    return rod


def check_film(truth):
    series = hotleg.extract(truth.stack)
    rod = true_rods(series, truth.centres, within=1.5)
    assert np.abs(series.temperature.values - truth.temperature[:, rod]).mean() < 0.6
    assert series.radius.values == pytest.approx(truth.radii[rod], rel=0.08)
    assert np.column_stack([series.drift_x, series.drift_y]) == pytest.approx(truth.drift, abs=0.7)


@pytest.fixture(scope="module")
def small():
    return film(1, rods=19, radius=8, frames=24, drift=5, jump=9)


@pytest.fixture(scope="module")
def small_series(small):
    return hotleg.extract(small.stack)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_every_rod_is_found_and_measured(condition):
    check_film(film(**{"frames": 12} | CONDITIONS[condition]))


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("condition", CONDITIONS)
def test_other_packings(condition, seed):
    check_film(film(seed, **{"frames": 14} | CONDITIONS[condition]))


def test_a_film_from_an_independent_simulator(shared_data):
    truth = pd.read_csv(shared_data / "bundles/film_truth.csv").to_numpy()
    series = hotleg.extract(stack_of(0.1 * tifffile.imread(shared_data / "bundles/film.tiff")))
    truth = truth[true_rods(series, truth[:, :2], within=0.2)]
    assert np.abs(series.temperature.values - truth[:, 3:].T).mean() < 0.1
    spacing = squareform(pdist(truth[:, :2])) / (2 * truth[0, 2])
    found = np.zeros_like(spacing, dtype=bool)
    found[tuple(series.contacts.values.T)] = True
    assert found[np.triu(spacing < 1.03, 1)].all()
    assert not found[spacing > 1.07].any()


@pytest.mark.parametrize("seed", [4, 12])
def test_a_ring_of_rods_is_not_taken_for_a_thin_wall(seed):
    truth = simulate(RIGS["68-rods"].but(interval=15.0), seed)
    bore = 10 * truth.wall_radius / float(truth.radius.min())
    camera = Camera(width=142, height=142, fill=bore / 142, blur=1.2)
    assert hotleg.extract(simulated_film(truth, camera, seed=seed)).sizes["rod"] == 68


def test_a_photograph_of_two_sizes(shared_data):
    red = np.array(Image.open(shared_data / "cameras/discs_pegs.jpg"))[None, ..., 0]
    radius = hotleg.extract(stack_of(red)).radius.values
    assert [(abs(radius / size - 1) < 0.06).sum() for size in (52, 74)] == [15, 14]
    assert len(radius) == 29


def test_the_tube_and_what_touches_it():
    truth = film(frames=6)
    series = hotleg.extract(truth.stack)
    rod = true_rods(series, truth.centres, within=0.3)
    gap = truth.bore - np.hypot(*(truth.centres[rod] - truth.middle).T) - truth.radii[rod]
    assert series.on_wall[gap < 0.5].all()
    assert not series.on_wall[gap > 2.5].any()
    assert series.tube_bore == pytest.approx(truth.bore, abs=0.3)
    assert series.surroundings.values == pytest.approx(AMBIENT, abs=0.5)
    warmer_on_top = 29 * np.outer(series.time / 450, np.sin(np.radians(series.sector)))
    assert series.wall_temperature.values == pytest.approx(truth.wall[:, None] + warmer_on_top, abs=3)


def test_without_a_tube_the_outline_stands_for_the_wall():
    series = hotleg.extract(film(rings=2, pitch=1.3, tube=False, gaps="flat", frames=3).stack)
    assert (series.on_wall.sum(), series.sizes["contact"]) == (12, 0)
    assert not {"wall_temperature", "surroundings"} & series.keys()


def test_a_series_has_units_and_can_be_reconstructed(small_series):
    assert all("units" in variable.attrs for variable in small_series.variables.values())
    hidden = small_series.copy(deep=True)
    hidden.temperature[5:, 9] = np.nan
    assert hotleg.reconstruct(hidden, method="svr").temperature.notnull().all()


@pytest.mark.parametrize("fault", [0.0, 273.15, 4000.0, np.nan, np.inf])
def test_faulty_pixels_never_reach_a_mean(small, fault):
    frames = small.stack.temperature.values.copy()
    frames[np.random.default_rng(0).random(frames.shape) < 0.01] = fault
    column, row = small.centres[0].astype(int)
    frames[:, row : row + 2, column : column + 2] = frames[:, :, column + 9] = fault
    series = hotleg.extract(stack_of(frames))
    rod = true_rods(series, small.centres, within=0.5)
    assert series.temperature.values == pytest.approx(small.temperature[:, rod], abs=1.0)


def test_a_stuck_patch_is_no_reading_and_no_landmark():
    truth = film(rods=19, frames=12, tube=False, gaps="smooth", contrast=(-30, -20), jump=7)
    column, row = truth.centres[0].astype(int)
    truth.stack.temperature[:, row - 2 : row + 3, column - 2 : column + 3] = 273.15
    check_film(truth)


def test_saturated_rods_are_left_empty_until_they_cool(small):
    series = hotleg.extract(small.stack.where(small.stack.temperature < 1100))
    truth = small.temperature[:, true_rods(series, small.centres, within=0.5)]
    assert series.temperature.isnull().values[truth > 1102].all()
    assert series.temperature.values[truth < 1096] == pytest.approx(truth[truth < 1096], abs=1.0)


def test_frames_that_hide_the_bundle_give_no_readings(small):
    frames = small.stack.temperature.values.copy()
    frames[5:7] = np.random.default_rng(0).normal(300, 1, frames[5:7].shape)
    series = hotleg.extract(stack_of(frames))
    assert np.flatnonzero(series.temperature.isnull().any("rod")).tolist() == [5, 6]


def test_a_shaking_camera_is_followed():
    truth = film(rods=19, frames=20)
    shakes = np.random.default_rng(0).integers(-6, 7, (20, 2)) * (np.arange(20) > 0)[:, None]
    frames = [
        np.roll(frame, shake, (1, 0)) for frame, shake in zip(truth.stack.temperature.values, shakes, strict=True)
    ]
    series = hotleg.extract(stack_of(np.array(frames)))
    assert np.column_stack([series.drift_x, series.drift_y]) == pytest.approx(shakes, abs=0.3)


@pytest.mark.parametrize("chunks", [{"time": 1}, {"time": 7}, {"time": 5, "x": 40}])
def test_chunks_change_nothing(small, small_series, chunks):
    xr.testing.assert_identical(hotleg.extract(small.stack.chunk(chunks)), small_series)


def test_parts_measured_apart_make_the_same_series(small, small_series):
    plan = survey(small.stack)
    parts = [measure(small.stack, plan, start, start + 5) for start in range(0, 24, 5)]
    xr.testing.assert_identical(assemble(plan, xr.concat(parts, "time")), small_series)


def test_the_order_of_dimensions_and_the_precision_change_nothing(small, small_series):
    series = hotleg.extract(small.stack.astype(float).transpose("x", "time", "y"))
    xr.testing.assert_allclose(series, small_series, atol=1e-3)


def test_a_lazy_stack_is_read_about_once_in_bounded_memory(small, monkeypatch):
    monkeypatch.setattr("hotleg.physics.cooldown.stacks.BATCH_PIXELS", 500_000)
    frame, reads = small.stack.temperature.values[0], []

    def read():
        reads.append(1)
        return np.repeat(frame[None], 50, axis=0)

    shape = (3000, *frame.shape)
    lazy = da.map_blocks(read, chunks=((50,) * 60, *frame.shape), meta=np.empty((0, 0, 0), np.float32))
    hotleg.extract(small.stack)  # so that compiling isn't counted
    tracemalloc.start()
    series = hotleg.extract(stack_of(lazy))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert series.temperature.shape == (3000, 19)
    assert len(reads) < 1.2 * 60
    assert peak < 0.25 * 4 * np.prod(shape)


@pytest.mark.parametrize("rods", [[3], [3, 8], [9, 2, 5, 17]])
def test_given_rods_replace_the_finder(small, small_series, rods):
    kept = small_series.drop_vars("contacts").isel(rod=rods)
    series = hotleg.extract(small.stack, kept)
    assert series.rod.values.tolist() == rods
    assert series.temperature.values == pytest.approx(kept.temperature.values, abs=0.5)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rods: rods.assign_coords(x=rods.x + 500), "does not lie in frames"),
        (lambda rods: rods.isel(rod=[0, 0, 1]), "lies inside rod 0"),
        (lambda rods: rods.isel(rod=[0, 1]), "Drop `contacts`"),
        (lambda rods: rods.drop_vars("radius"), "x, y and radius"),
    ],
)
def test_faulty_given_rods_are_explained(small, small_series, spoil, message):
    with pytest.raises(hotleg.InputError, match=message):
        hotleg.extract(small.stack, spoil(small_series))


def scenes_without_rods():
    rng = np.random.default_rng(0)
    y, x = np.mgrid[-60:60, -70:70]
    noise, tube = rng.normal(0, 2, (3, *x.shape)), 300.0 + 600 * (np.hypot(x, y) < 55) + 100 * (np.hypot(x, y) < 48)
    return {
        "noise": 900 + noise,
        "a blank": np.full(noise.shape, 300.0),
        "masked frames": np.nan * noise,
        "a ramp": 500 + x + noise,
        "an empty tube": ndimage.gaussian_filter(tube, 1.2) + noise,
        "a sharp empty tube": tube[None],
        "stripes": 500 + 50 * np.sin(x / 4) + noise,
        "clouds": 600 + 150 * ndimage.gaussian_filter(noise[0], 4) + noise,
    }


@pytest.mark.parametrize("scene", scenes_without_rods())
def test_a_scene_without_rods_is_refused(scene):
    with pytest.raises(hotleg.InputError, match="rods"):
        hotleg.extract(stack_of(scenes_without_rods()[scene]))


@pytest.mark.parametrize("name", ["sc660_2frames.seq", "flirpy_le.fff", "ax8_png.jpg"])
def test_real_recordings_of_other_things_are_refused(shared_data, name):
    with pytest.raises(hotleg.InputError, match="no bundle"):
        hotleg.extract(hotleg.read_video(shared_data / "cameras" / name))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda stack: stack.temperature.values, "not a ndarray"),
        (lambda stack: stack.rename(y="rod"), r"holds temperature\(time, rod, x\)"),
        (lambda stack: stack.isel(time=slice(0)), "at least one frame"),
        (lambda stack: stack.isel(x=slice(8)), "at least 16 a side"),
        (lambda stack: stack.assign(temperature=stack.temperature.assign_attrs(units="degC")), "in degC"),
        (lambda stack: stack.assign_coords(time=stack.time.assign_attrs(units="min")), "in seconds"),
    ],
)
def test_a_faulty_stack_is_explained(small, spoil, message):
    with pytest.raises(hotleg.InputError, match=message):
        hotleg.extract(spoil(small.stack))


def test_dates_become_seconds(small):
    stack = small.stack.assign_coords(time=pd.date_range("2026-01-01", periods=24, freq="500ms"))
    assert hotleg.extract(stack).time.values == pytest.approx(np.arange(24) / 2)
