"""Invariant 10, and the figures of a board."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from harness.boards import markdown, wording
from harness.boards.build import build_boards
from harness.boards.overview import overviews
from harness.boards.publish import publish
from tests.boards.rows import reference, row


def curves(runs):
    return np.array([[round_.metrics["accuracy"] for round_ in run.rounds] for run in runs])


def ranked(runs):
    (board,) = build_boards(runs)
    return [(row.method, row.rank) for row in board.rankings["accuracy"]]


def page(runs):
    boards = build_boards(runs)
    return markdown.page(boards, ["curves.png"] * len(boards))


def test_figures_agree_with_scipy():
    baseline, better = row("random"), row("better", 2)
    (board,) = build_boards(baseline + better)
    top = board.rankings["accuracy"][0]
    areas = [((c[:, 1:] + c[:, :-1]) / 2).mean(axis=1) for c in (curves(better), curves(baseline))]
    assert top.aulc.mean == pytest.approx(areas[0].mean())
    assert (top.gain.low, top.gain.high) == pytest.approx(
        stats.ttest_rel(*areas).confidence_interval()
    )
    assert top.selection_seconds == 22
    header, (cells, _) = wording.table(board, "accuracy")
    assert header[2:5] == ["1%\n(1,125)", "5%\n(3,625)", "10%\n(6,750)"]
    at_five = curves(better)[:, 5]
    assert cells[3] == f"{at_five.mean():.1f} ± {stats.tstd(at_five):.1f}"


def test_rows_that_cannot_be_told_apart_share_a_rank():
    runs = row("random") + row("tied", 0.01) + row("top", 2)
    assert dict(ranked(runs)) == {"top": 1, "tied": 2, "random": 2}


def test_lower_may_be_better():
    runs = row("random", higher_is_better={"accuracy": False})
    assert ranked(runs + row("low", -2, higher_is_better={"accuracy": False}))[0] == ("low", 1)


def test_a_row_that_lacks_a_seed_is_not_ranked():
    runs = row("random") + row("lucky", 9, seeds=[0, 1, 2, 4])
    assert ranked(runs) == [("random", 1), ("lucky", None)]
    assert "lucky is not ranked: it lacks seed 3." in page(runs)


def test_a_row_never_mixes_revisions():
    runs = row("random") + row("mine", 9) + row("mine", -9, seeds=[0], revision="new", later=1)
    assert ranked(runs) == [("random", 1), ("mine", None)]


def test_a_one_seed_trial_leaves_the_baseline_whole():
    trial = {"seeds": [0], "revision": "new", "later": 1}
    (board,) = build_boards(
        row("random") + row("old", 2) + row("random", **trial) + row("mine", 4, **trial)
    )
    rows = [
        (row.method, row.rank, row.gain and round(row.gain.mean))
        for row in board.rankings["accuracy"]
    ]
    assert rows == [("old", 1, 2), ("random", 2, None), ("mine", None, 4)]


def test_a_row_that_started_from_another_model_is_not_compared():
    runs = row("random") + row("elsewhere", 2, start=0.1) + row("edited", 9, start=9)
    assert ranked(runs) == [("elsewhere", 1), ("random", 2), ("edited", None)]
    assert "edited is not ranked: it started from another model" in page(runs)


def test_another_key_or_other_seeds_get_another_board():
    runs = row("random") + row("mine", 1) + row("random", seeds=[100, 101])
    boards = build_boards(runs + row("other", key="f" * 16, standard=False))
    assert [(board.seeds[0], len(board.rankings["accuracy"])) for board in boards] == [
        (0, 2),
        (100, 1),
        (0, 1),
    ]
    assert ["not the fixed protocol" in wording.facts(board)[1] for board in boards] == [
        False,
        True,
        True,
    ]


def test_a_board_names_its_edition_and_says_when_outsiders_cannot_get_it():
    assert "subset (get it so)" in page(row("random", edition="subset", how_to_get="get it so"))
    assert "illustrative" in page(row("random", how_to_get=None))


@pytest.mark.parametrize(
    ("floor", "said"), [(50, None), (87, "accuracy with random."), (99, "with any acquisition.")]
)
def test_a_board_says_when_a_floor_is_not_cleared(floor, said):
    floors = {"guess": {"accuracy": floor}}
    text = page(row("random", floors=floors) + row("top", 5, floors=floors))
    assert f"Floors: guess {floor}.0." in text
    assert said in text if said else "does not clear" not in text


def test_names_stay_text_and_stay_in_the_folder(tmp_path):
    name = "_<b>$\\x$|[a](b)\n"
    runs = [run.model_copy(update={"task": "../up"}) for run in row("random") + row(name)]
    ((_, files),) = publish(runs, tmp_path / "out")
    assert all(file.parent.parent == tmp_path / "out" for file in files)
    assert r"| \_\<b\>\$\\x\$\|\[a\](b) |" in files[0].read_text()
    assert name in [
        r["method"] for r in json.loads(files[1].read_text())["boards"][0]["rankings"]["accuracy"]
    ]


def test_boards_depend_only_on_the_set_of_records():
    runs = row("random") + row("mine", 1)
    ((_, first),), ((_, second),) = publish(runs, Path("a")), publish(runs[::-1] + runs, Path("b"))
    assert [file.read_bytes() for file in first] == [file.read_bytes() for file in second]


def test_the_win_table_agrees_with_scipy():
    rows = {"random": row("random"), "close": row("close", 0.15), "top": row("top", 2)}
    (board,) = build_boards(run for runs in rows.values() for run in runs)
    for ours in board.rows:
        for rival, count in ours.wins.items():
            test = stats.ttest_rel(curves(rows[ours.method])[:, 1:], curves(rows[rival])[:, 1:])
            assert count == ((test.pvalue < 0.05) & (test.statistic > 0)).sum()
    assert 0 < board.rows[1].wins["random"] < 10
    assert wording.wins(board)[1][0] == ["(1) top", "–", "10", "10", "10.0"]


@pytest.mark.parametrize(("lift", "saved"), [(8, 1250 / 6750), (-8, -1250 / 5500)])
def test_labels_saved(lift, saved):
    """The curves gain 4 points a round of 625 labels, so 8 points are two rounds."""
    (board,) = build_boards(row("random") + row("mine", lift))
    found = {each.method: each.labels_saved for each in board.rows}
    assert found == {"random": None, "mine": pytest.approx(saved, abs=0.005)}


def test_the_gap_is_to_the_same_model_on_the_same_data():
    others = reference(99, key="b" * 16, fingerprint="other") + reference(
        98, key="c" * 16, model_version=2
    )
    board, *alone = build_boards(row("random") + reference(90) + others)
    assert board.rows[0].gap == pytest.approx(board.rows[0].curve[-1].mean - 90)
    assert len(alone) == 2 and "With all 62,500 labels: 90.0" in page(row("random") + reference(90))


def task_of(name, **lifts):
    return [run for method, lift in lifts.items() for run in row(method, lift, task=name)]


def test_the_overview_averages_only_methods_that_have_every_task():
    runs = task_of("a", random=0, steady=1, picky=5) + task_of("b", random=0, steady=1)
    runs += row("picky", 5, seeds=range(4), task="b")  # which lacks a seed
    runs += row("random", task="c", standard=False) + row("random", task="d", kind="generation")
    classifying, generating = overviews(build_boards(runs))
    assert [(s.method, s.mean_rank, s.beats_baseline) for s in classifying.standings] == [
        ("steady", 1.5, 2),
        ("random", 2.5, 0),
        ("picky", None, 1),
    ]
    assert (list(classifying.editions), list(generating.editions)) == (["a", "b"], ["d"])
