import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from steam_oracle import table_2_states, without

import hotleg
from hotleg.physics.steam.answers import state_of
from hotleg.physics.steam.closure import FIRM, GEOMETRY, SOFT, TRIPLES
from hotleg.physics.steam.quantities import NAMES
from hotleg.physics.steam.slopes import jacobian


def test_the_solvable_triples_are_those_whose_jacobian_has_full_rank():
    state = state_of(table_2_states(1), "paper")
    slopes = {name: jacobian(state, [name], 1)[0, :, 0] * state[name] for name in NAMES}
    full_rank = [t for t in combinations(NAMES, 3) if np.linalg.matrix_rank([slopes[name] for name in t], 1e-6) == 3]
    assert full_rank == list(TRIPLES)
    assert (len(FIRM), len(SOFT)) == (70, 19)


def test_the_triples_match_the_reference_list(shared_data):
    listed = pd.read_csv(shared_data / "steam" / "solvable.csv")
    kinds = {tuple(row.unknowns.split()): row.kind for row in listed.itertuples()}
    assert kinds == dict.fromkeys(FIRM, "firm") | dict.fromkeys(SOFT, "soft")


def test_every_other_triple_is_refused_with_a_swap_that_works():
    state, refused = table_2_states(1), set(combinations(NAMES, 3)) - set(TRIPLES)
    assert len(refused) == 76
    for triple in refused:
        with pytest.raises(ValueError, match="balance") as refusal:
            hotleg.solve(**without(state, *triple))
        give, drop = re.search(r"[Gg]ive (.+?),? and leave out (.+) instead", str(refusal.value)).groups()
        assert (" and " in give) == (set(triple) <= set(GEOMETRY))
        swapped = set(triple) - set(give.split(" and ")) | set(drop.split(" and "))
        assert hotleg.solve(**without(state, *swapped)).status <= 1


@pytest.mark.parametrize(("left_out", "message"), [(2, "not 9.*Leave out 1 more"), (4, "not 7.*Add 1 of these")])
def test_the_wrong_number_of_knowns_is_refused(left_out, message):
    with pytest.raises(ValueError, match=message):
        hotleg.solve(**without(table_2_states(1), *NAMES[:left_out]))
