"""What a board holds. `leaderboard.json` is these, as they are."""

from ..contracts import Value
from ..ledger import Level, is_replayed
from ..protocol import SEEDS
from ..records import Origin, Record, Setting

MARK = "Built by harness from run records"  # it tells our files from a user's own


class Spread(Record):
    mean: float
    std: float | None  # over seeds; None for one


class Gain(Record):
    mean: float
    low: float | None  # of the 95% paired t-interval; None for one seed
    high: float | None


class Row(Record):
    rank: int | None
    method: str
    acquisition: str
    distance: str | None
    feature: str | None
    options: dict[str, Value]
    plugins: list[Origin]
    level: Level  # the lowest of its runs'
    seeds: list[int]
    curve: list[Spread]  # by round
    aulc: Spread
    gain: Gain | None  # in AULC, over the baseline
    gain_curve: list[Gain] | None
    labels_saved: float | None  # as a share of the baseline's
    gap: float | None  # the last round's score, less the full-data reference's
    wins: dict[str, int]  # by rival: the rounds in which this row is surely ahead
    selection_seconds: float  # the median run's
    unranked: dict[str, float]  # the task's other metrics after the last round, as means


class Reference(Record):
    """The model on every label."""

    seeds: list[int]
    level: Level
    scores: dict[str, float]  # means


class Board(Record):
    task: str
    model: str
    description: str  # the task's
    setting: Setting
    seeds: list[int]
    baseline: str
    reference: Reference | None
    rankings: dict[str, list[Row]]  # by metric, the primary one first
    lacking: dict[str, list[int]]  # by method: the seeds that it has not finished
    outdated: list[str]  # methods whose round 0 is not the baseline's
    unreplayed: list[str]  # methods that are not, where the baseline is
    refused: list[str]  # methods with a record that `verify` has refused

    @property
    def rows(self) -> list[Row]:
        return self.rankings[self.setting.primary_metric]

    @property
    def is_fixed(self) -> bool:
        """Whether it is on the fixed protocol, with all of its seeds."""
        setting = self.setting
        return setting.standard and not setting.is_reference and set(self.seeds) >= set(SEEDS)

    @property
    def is_replayed(self) -> bool:
        """Whether its baseline is, and so every row that it ranks."""
        return any(row.method == self.baseline and is_replayed(row.level) for row in self.rows)

    @property
    def is_checked(self) -> bool:
        return any(row.level != "unchecked" for row in self.rows)

    def leaders(self, metric: str, count: int) -> list[Row]:
        """The first rows, and the baseline wherever it is."""
        rows = self.rankings[metric]
        return [row for at, row in enumerate(rows) if at < count or row.method == self.baseline]


class Leaderboard(Record):
    note: str = MARK
    task: str
    boards: list[Board]
