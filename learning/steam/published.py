"""The figures that the steam generator paper prints, to stand beside hotleg's. Errors are mean relative ones, in %."""

Outputs = tuple[float, float, float]

TABLE_1 = {"t_cold": (285.7, 285.7), "steam_pressure": (5.44, 5.41), "steam_flow": (401.2, 402.7)}
"""From the paper's model, and from the fuller one that it cites."""
TABLE_1_WALL_RESISTANCE = 8.15e-5
VALID_CASES = 320

TABLE_3: dict[str, Outputs] = {
    "all": (2.44, 2.80, 1.85),
    "first half": (3.52, 3.93, 2.59),
    "later half": (3.23, 4.01, 2.63),
    "none": (3.82, 4.61, 3.01),
}
"""By which of the 76 unsolvable triples are excluded."""

TABLE_4: dict[tuple[int, float], tuple[Outputs, Outputs]] = {
    (50, 0.8): ((4.98, 5.89, 4.64), (3.49, 4.90, 4.22)),
    (100, 0.8): ((3.22, 4.22, 3.00), (2.64, 3.91, 2.50)),
    (200, 0.8): ((2.44, 2.80, 1.85), (1.91, 2.06, 1.75)),
    (200, 0.4): ((2.75, 3.15, 2.12), (2.44, 2.59, 1.82)),
    (200, 0.5): ((2.64, 3.14, 2.04), (2.41, 2.51, 1.75)),
    (200, 0.6): ((2.55, 2.85, 1.93), (2.21, 2.48, 1.52)),
    (200, 0.7): ((2.46, 2.82, 1.91), (1.85, 2.30, 1.36)),
}
"""One network, then the ensemble, by neurons and training ratio."""
ENSEMBLE = TABLE_4[200, 0.8][1]
ENSEMBLE_MEAN = sum(ENSEMBLE) / 3

TABLE_5 = {
    "ANN-100": 3.48,
    "ANN-200": 2.36,
    "LSSVR-1": 5.11,
    "LSSVR-10": 3.45,
    "TreeBagger-100": 4.07,
    "TreeBagger-200": 2.89,
}
