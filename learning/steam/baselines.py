"""The other learners of the paper's Table 5, on scikit-learn. Each maps masked rows to three outputs."""

from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestRegressor
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def lssvr(gamma: float, landmarks: int) -> BaseEstimator:
    """Least-squares SVR, which is kernel ridge regression with a bias and a penalty of 1 / gamma.

    The Gaussian kernel is spanned by `landmarks` of the rows: the whole matrix of the paper's 22,784 would take 4 GB.
    """
    return make_pipeline(StandardScaler(), Nystroem(n_components=landmarks, random_state=0), Ridge(alpha=1 / gamma))


def bagged_trees(trees: int) -> BaseEstimator:
    """One forest for each output, as in the paper. Every split may use every input, so this is plain bagging."""
    return MultiOutputRegressor(RandomForestRegressor(trees, min_samples_leaf=5, max_features=1.0, random_state=0))
