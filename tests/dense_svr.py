"""The cooldown paper's SVR as it is printed: a dense kernel, and scikit-learn. It shares no code with hotleg."""

import numpy as np
from scipy.linalg import expm
from sklearn.svm import SVR


def dense_svr(series, sigma=2.1, tau=2.1, C=5e3, epsilon=1.1, l0=0.625, theta0=0.0095, time_weights=None, tol=1e-3):
    """The filled temperatures of a series that has `contacts` and `on_wall`."""
    time, rods = series.time.values, series.sizes["rod"]
    adjacency = np.zeros((rods + 1, rods + 1))
    adjacency[tuple(series.contacts.values.T)] = series.get("weight", 1.0)
    adjacency[np.flatnonzero(series.on_wall), rods] = l0
    adjacency += adjacency.T
    diffusion = expm(-sigma * (np.diag(adjacency.sum(axis=1)) - adjacency))
    memory = np.exp(-np.abs(time[:, None] - time) / tau)

    table = np.column_stack([series.temperature, series.get("surroundings", np.full(len(time), theta0))])
    rows, nodes = known = np.nonzero(~np.isnan(table))

    def kernel(other_rows, other_nodes):
        product = diffusion[np.ix_(other_nodes, nodes)]
        product *= memory[np.ix_(other_rows, rows)]
        return product

    model = SVR(kernel="precomputed", C=C, epsilon=epsilon, tol=tol)
    model.fit(kernel(*known), table[known], sample_weight=None if time_weights is None else time_weights[rows])
    unknown = np.nonzero(np.isnan(table))
    table[unknown] = model.predict(kernel(*unknown))
    return table[:, :rods]
