import numpy as np
import pytest

from hotleg import InputError
from hotleg.learning.steam.experiments import Experiment, all_experiments
from hotleg.learning.steam.masking import split_by_case

CASES = np.random.default_rng(0).uniform(1, 2, (3000, 11))


def as_set(cases):
    return set(map(tuple, cases))


def test_repeated_cases_fall_in_one_share_and_none_is_lost():
    split = split_by_case(np.vstack([CASES, CASES[::2]]))
    shares = [as_set(share) for share in (split.train, split.calibration, split.test)]
    assert set.union(*shares) == as_set(CASES)
    assert sum(map(len, shares)) == len(CASES)
    assert len(split.test) == pytest.approx(300, abs=50)


def test_a_case_held_out_of_one_scan_is_held_out_of_a_larger_shuffled_one():
    larger = split_by_case(np.random.default_rng(1).permutation(CASES))
    assert as_set(split_by_case(CASES[:1000]).test) == as_set(larger.test) & as_set(CASES[:1000])


def test_too_few_cases_are_refused():
    with pytest.raises(InputError, match="50 different solved cases are too few"):
        split_by_case(np.tile(CASES[:50], (9, 1)))


@pytest.mark.parametrize(("split", "leaked"), [("row", 320), ("case", 0)])
def test_the_papers_split_by_row_leaks_every_case(split, leaked):
    train, test = Experiment(split).train_and_test(CASES)
    assert (len(train), len(test)) == (22_784, 5_696)  # as the paper prints them
    assert len(as_set(train.values) & as_set(test.values)) == leaked


def test_the_ablation_leaves_in_none_half_or_all_of_the_unsolvable_triples():
    assert {len(experiment.triples) for experiment in all_experiments()} == {89, 127, 165}
