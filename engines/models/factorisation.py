"""Online matrix factorisation."""

import numpy as np
from pydantic import Field

from engines.compute.arrays import Floats, Ints, grown
from engines.compute.kernels import kernel, piece
from engines.models.model import Model
from engines.seeds import random_stream

# Variances, in squared fifths of the scale. They were chosen on the first halves of ml-100k,
# ml-latest-small and ciaodvd.
NOISE = 0.75  # Of a rating around its prediction.
USER_PRIOR, ITEM_PRIOR = (0.1, 0.25), (0.25, 0.15)  # Of a bias, and of each factor.
USER_DRIFT, ITEM_DRIFT = 0.003, 0.0002  # Added to a bias's with each of its ratings.

SCATTER = 0.03  # The deviation of items' first factors. Were all zero, none would ever move.
COMMON = 0.2  # Added to every item's first factor, so that learning need not wait for chance.
MEAN, VARIANCE = 0, 1


class Factorisation(Model):
    """The running mean, plus a user's and an item's bias, plus the product of their factors.

    Every bias and factor has a variance, and a rating moves each as a Kalman filter would: far
    while it is uncertain, and little once it is known. This is the decoupled extended Kalman
    filter with diagonal covariances (Gómez-Uribe and Karrer, "The decoupled extended Kalman filter
    for dynamic exponential-family factorization models", JMLR 2021).
    """

    class Settings(Model.Settings):
        factors: int = Field(10, ge=1, le=200, description="For each user and each item")

    settings: Settings

    def setup(self) -> None:
        # A row has means and variances, each of the bias and then of the factors.
        self.users = self.items = np.zeros((0, 2, 1 + self.settings.factors))
        middle = (self.scale.high - self.scale.low) / 2 / self.scale.unit
        self.tally = np.array([middle, 1.0])  # The sum and the count of all ratings.
        self.draws = random_stream(self.seed, "mf")

    def make_room(self, users: int, items: int) -> None:
        if not hasattr(self, "items"):  # Before `setup`.
            return
        known = len(self.items)
        self.users = _with_priors(self.users, users, *USER_PRIOR)
        self.items = _with_priors(self.items, items, *ITEM_PRIOR)
        if len(factors := self.items[known:, MEAN, 1:]):
            factors[:] = self.draws.normal(0, SCATTER, factors.shape)
            factors[:, 0] += COMMON

    def learn(self, users: Ints, items: Ints, ratings: Floats, timestamps: Floats) -> None:
        self.replay(users, items, ratings, timestamps, False)

    def predict(self, users: Ints, items: Ints) -> Floats:
        units = _predict(users, items, self.users, self.items, self.tally)
        return self.scale.low + units * self.scale.unit

    def replay(
        self, users: Ints, items: Ints, ratings: Floats, timestamps: Floats, predicting: bool
    ) -> Floats:
        low, unit = self.scale.low, self.scale.unit
        units = _replay(users, items, (ratings - low) / unit, self.users, self.items, self.tally)
        return low + units * unit


def _with_priors(table: Floats, rows: int, bias: float, factor: float) -> Floats:
    longer = grown(table, rows)
    new = longer[len(table) :, VARIANCE]
    new[:, 0], new[:, 1:] = bias, factor
    return longer


@piece
def _estimate(user: int, item: int, by_user: Floats, by_item: Floats, tally: Floats) -> float:
    estimate: float = tally[0] / tally[1] + by_user[user, MEAN, 0] + by_item[item, MEAN, 0]
    for factor in range(1, by_user.shape[2]):
        estimate += by_user[user, MEAN, factor] * by_item[item, MEAN, factor]
    return estimate


@kernel
def _predict(users: Ints, items: Ints, by_user: Floats, by_item: Floats, tally: Floats) -> Floats:
    predictions = np.empty(len(users))
    for pair in range(len(users)):
        predictions[pair] = _estimate(users[pair], items[pair], by_user, by_item, tally)
    return predictions


@kernel
def _replay(
    users: Ints, items: Ints, ratings: Floats, by_user: Floats, by_item: Floats, tally: Floats
) -> Floats:
    predictions = np.empty(len(users))
    for event, rating in enumerate(ratings):
        predictions[event] = _estimate(users[event], items[event], by_user, by_item, tally)
        user, item = by_user[users[event]], by_item[items[event]]
        user[VARIANCE, 0] += USER_DRIFT
        item[VARIANCE, 0] += ITEM_DRIFT
        doubt = NOISE + user[VARIANCE, 0] + item[VARIANCE, 0]  # The variance of the error.
        for factor in range(1, user.shape[1]):
            doubt += user[VARIANCE, factor] * item[MEAN, factor] ** 2
            doubt += item[VARIANCE, factor] * user[MEAN, factor] ** 2

        error, precision = rating - predictions[event], 1 / doubt
        for at in range(user.shape[1]):
            user_pull = user[VARIANCE, at] * (item[MEAN, at] if at else 1.0)
            item_pull = item[VARIANCE, at] * (user[MEAN, at] if at else 1.0)
            user[MEAN, at] += user_pull * precision * error
            item[MEAN, at] += item_pull * precision * error
            user[VARIANCE, at] -= user_pull**2 * precision
            item[VARIANCE, at] -= item_pull**2 * precision
        tally[0] += rating
        tally[1] += 1
    return predictions
