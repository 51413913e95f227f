"""Shapley values of any function of a table's rows, from a fixed sample of orders and background rows."""

from collections.abc import Callable

import numpy as np

from automl_imb.schema.mixing import cell_hashes, mixed
from automl_imb.schema.table import Table

# A model gets as many walks as bring the noise down to this share of the values' variance: a correlation of 0.99.
NOISE = 0.02
# The noise is measured with the fewest walks, on so many rows.
FEWEST_WALKS = 8
TRIAL_ROWS = 48
# Where more walks than the fewest fit, a row is scored at least and at most so many times.
LEAST_SCORINGS = 200
MOST_SCORINGS = 1000
# On a wide table, offsets come from fewer rows, so that about this many are scored.
OFFSET_SCORINGS = 130_000
# Limits on what is held at once.
STEPS_AT_ONCE = 200_000
CELLS_AT_ONCE = 2_000_000

Score = Callable[[Table], np.ndarray]


class Walks:
    """Walks from a background row to the row to be explained, changing one player's cells at each step.

    A player's value is the mean change in ``score`` at its steps. Every row gets the same background rows and the same
    orders, so its values do not depend on its batch.

    Parameters
    ----------
    score
        Gives a number for each row of a table.
    background
        Rows, of which any leading part should be typical.
    players
        For each of the table's columns, the number of the player that it belongs to.
    count
        How many walks there are. It is rounded down to an even number that the background allows.
    """

    def __init__(self, score: Score, background: Table, players: np.ndarray, count: int) -> None:
        self._score = score
        self._players = players
        self._background = background
        self._n_players = int(players.max()) + 1
        pairs = min(count, len(background)) // 2
        forward = np.random.default_rng(0).random((pairs, self._n_players)).argsort(axis=1)
        # With each order also reversed, two players share their joint effect evenly.
        self._orders = np.stack([forward, forward[:, ::-1]], axis=1).reshape(2 * pairs, self._n_players)
        self._places = self._orders.argsort(axis=1)
        self._starts = background[: 2 * pairs]
        self._start_scores = score(self._starts)
        self._start_hashes = self._hashes(self._starts)

    @property
    def start(self) -> float:
        """The mean score where the walks begin. A row's values add up to its score less this."""
        return float(self._start_scores.mean())

    def offsets(self) -> np.ndarray:
        """Each player's error from starting at only a few rows. True values average zero over the background."""
        rows = OFFSET_SCORINGS // self._orders.size
        if rows <= len(self._starts):
            return np.zeros(self._n_players)
        return self.values(self._background[:rows]).mean(axis=0)

    def values(self, table: Table) -> np.ndarray:
        """By row and player."""
        size = max(STEPS_AT_ONCE // self._orders.size, 1)
        return np.concatenate([self.gains(table[at : at + size]).mean(axis=1) for at in range(0, len(table), size)])

    def gains(self, table: Table) -> np.ndarray:
        """By row, walk and player."""
        differs = self._hashes(table)[:, None] != self._start_hashes
        changes = np.take_along_axis(differs, self._orders[None], axis=2)
        steps = np.arange(1, self._n_players + 1)
        # A step that changes nothing keeps the score of the last that did, and the last change arrives at the row.
        latest = np.maximum.accumulate(changes * steps, axis=2)
        has_arrived = latest == latest[..., -1:]
        scores = np.empty((*changes.shape[:2], self._n_players + 1))
        scores[..., 0] = self._start_scores
        scores[..., 1:] = self._score(table)[:, None, None]
        rows, walks, places = np.nonzero(changes & ~has_arrived)
        scores[rows, walks, places + 1] = self._scores_on_the_way(table, rows, walks, places)
        gains = np.diff(np.take_along_axis(scores, latest, axis=2), axis=2, prepend=scores[..., :1])
        return np.take_along_axis(gains, self._places[None], axis=2)

    def _scores_on_the_way(self, table: Table, rows: np.ndarray, walks: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Of each walk's background row, with the row's own cells for the players up to a place in the order."""
        both = Table.stacked([table, self._starts])
        places_by_column = self._places[:, self._players]
        scores = np.empty(len(rows))
        size = max(CELLS_AT_ONCE // len(self._players), 1)
        for part in (slice(at, at + size) for at in range(0, len(rows), size)):
            is_own = places_by_column[walks[part]] <= places[part, None]
            scores[part] = self._score(mixed(both, np.where(is_own, rows[part, None], len(table) + walks[part, None])))
        return scores

    def _hashes(self, table: Table) -> np.ndarray:
        """By row and player."""
        hashes = np.zeros((self._n_players, len(table)), np.uint64)
        np.add.at(hashes, self._players, cell_hashes(table).T)
        return hashes.T


def walks_needed(score: Score, background: Table, players: np.ndarray) -> int:
    """How many walks keep the noise low. The more the players act together, the more walks differ from each other."""
    n_players = int(players.max()) + 1
    least, most = (max(scorings // n_players, FEWEST_WALKS) for scorings in (LEAST_SCORINGS, MOST_SCORINGS))
    if least == most or len(background) <= FEWEST_WALKS:
        return least
    gains = Walks(score, background, players, FEWEST_WALKS).gains(background[-TRIAL_ROWS:])
    pairs = gains.reshape(len(gains), -1, 2, n_players).mean(axis=2)
    pairs -= pairs.mean(axis=0)  # What a walk adds to every row alike is taken out later.
    noise = pairs.var(axis=1, ddof=1).mean() / pairs.shape[1]
    signal = pairs.mean(axis=1).var() - noise
    return int(np.clip(FEWEST_WALKS * noise / (NOISE * signal), least, most)) if signal > 0 else least
