"""The three levels, and what each refuses."""

import json
import shutil

import pytest

import harness
from harness.submission.validate import MOST_BYTES
from tests.boards.rows import row, store
from tests.submission.conftest import board, edit, levels, records, snapshot


def refusal(cli, path, *flags):
    done = cli("verify", path, "--json", *flags)
    (found,) = done.json()["records"]
    assert (done.status, found["level"]) == (1, "refused")
    return found["reason"]


def test_each_level_is_earned_and_shown(cli, leaderboard):
    assert levels() == {"random": "validated", "stateful": "validated"}
    assert cli("verify", records(leaderboard)[0]).status == 0
    assert levels()["stateful"] == "validated"  # a row has its lowest record's
    assert "Checked 10 records" in cli("verify", leaderboard, "--new").err
    assert set(levels().values()) == {"replayed"} and board()["reference"]["level"] == "replayed"
    assert cli("verify", leaderboard, "--level", "reproduced", "--acq", "stateful").status == 0
    assert cli("verify", leaderboard, "--level", "validated").status == 0
    assert levels() == {"random": "replayed", "stateful": "reproduced"}
    assert "| reproduced |" in (leaderboard / "toy-large/leaderboard.md").read_text()
    assert cli("leaderboard", leaderboard, "--check").status == 0


def rename(record):
    record["acquisition"] = record["plugins"][2]["name"] = "absent"


def test_a_replay_needs_none_of_the_submitters_code(cli, leaderboard):
    path = edit(records(leaderboard)[0], rename)
    assert cli("verify", path).out.startswith("replayed")
    asked = cli("verify", path, "--level", "reproduced")
    assert asked.status == 1 and asked.out.startswith("replayed")
    assert "no acquisition 'absent'" in asked.out
    assert cli("verify", path, "--level", "reproduced", "--best-effort").status == 0


def raised(round_, points):
    def change(record):
        record["rounds"][round_]["metrics"]["accuracy"] += points

    return change


@pytest.mark.parametrize("round_", range(11))
def test_a_score_that_is_edited_by_a_hair_is_refused(cli, leaderboard, round_):
    path = edit(records(leaderboard)[0], raised(round_, 0.001))
    assert f"round {round_} claims accuracy" in refusal(cli, path)
    assert cli("verify", path, "--level", "validated").status == 0
    assert list(levels()) == ["random"] and board()["refused"] == ["stateful"]


def test_claiming_another_machine_gains_nothing(cli, leaderboard):
    honest = board()["rankings"]["accuracy"]
    for path in records(leaderboard):
        edit(edit(path, raised(10, 0.19)), lambda record: record.update(model_revision="other"))
    assert cli("verify", leaderboard).status == 0
    assert [row["curve"] for row in board()["rankings"]["accuracy"]] == [r["curve"] for r in honest]
    assert "round 10 claims" in refusal(cli, edit(path, raised(10, 0.02)))


def test_rewording_a_record_neither_skips_its_replay_nor_reaches_the_board(cli, leaderboard):
    def reword(record):
        record["setting"].update(licence="Mine", tolerance=50.0, edition="other")
        record["plugins"][1].update(description="Mine")

    for path in records(leaderboard, "*"):
        edit(path, reword)
    assert cli("verify", leaderboard, "--best-effort").status == 0
    assert "Mine" not in json.dumps(board()) and set(levels().values()) == {"replayed"}
    edit(edit(path, raised(4, 20)), lambda record: record.update(model_revision="other"))
    assert "round 4 claims" in refusal(cli, path, "--best-effort")


def test_a_replayed_board_ranks_only_what_is_replayed(cli, leaderboard):
    assert cli("verify", *records(leaderboard, "*random*")).status == 0
    ranks = {row["method"]: row["rank"] for row in board()["rankings"]["accuracy"]}
    assert ranks == {"random": 1, "stateful": None} and board()["reference"] is None


def test_a_board_that_cannot_be_replayed_stays_out_of_the_overview(cli, leaderboard):
    assert cli("verify", leaderboard).status == 0
    before = cli("leaderboard", leaderboard, "--json").json()["overview"]
    store(row("random", task="invented") + row("mine", 9, task="invented"), leaderboard)
    assert cli("leaderboard", leaderboard, "--json").json()["overview"] == before


def test_a_misfiled_record_is_checked_and_changes_no_board(cli, leaderboard):
    shutil.copytree(leaderboard / "toy-large/runs", leaderboard / "other/runs")
    before = snapshot(leaderboard)
    assert cli("verify", leaderboard / "other", "--acq", "stateful").status == 0
    assert snapshot(leaderboard) == before


def swap_rounds(record):
    first, second = record["rounds"][1], record["rounds"][9]
    first["selected"], second["selected"] = second["selected"], first["selected"]


def setting(**changes):
    return lambda record: record["setting"].update(changes)


def shorten(record):
    del record["rounds"][-1], record["seconds"][-1], record["setting"]["schedule"][-1]


def pick(round_, which):
    def change(record):
        record["rounds"][round_]["selected"][0] = which(record)

    return change


EDITS = {
    "claims accuracy": swap_rounds,
    "not the initial set of seed 1": lambda record: record.update(seed=1),
    "picks a row twice": pick(5, lambda record: record["rounds"][0]["selected"][0]),
    "outside the pool": pick(5, lambda _: 700),
    "has 8 picks, not 7": lambda record: record["rounds"][3]["selected"].append(1),
    "label counts are another's": shorten,
    "its split": setting(on="validation"),
    "not on the fixed protocol": setting(standard=False),
    "setting.test_size": setting(test_size=10_000),
    "setting.floors": setting(floors={}),
    "setting.key": setting(key="0" * 16),
    "setting.higher_is_better": setting(higher_is_better={"accuracy": False}),
    "other metrics": lambda record: record["rounds"][2]["metrics"].update(more=1),
    "options are not": setting(model_options={"ngram.c": 1.0}),
    "level: Extra inputs": lambda record: record.update(level="reproduced"),
    "in the future": lambda record: record.update(updated="2999-01-01T00:00:00Z"),
    "out of all range": raised(3, 1e300),
    "not a plain https": lambda record: record["plugins"][2].update(source="javascript:alert(1)"),
    "cannot be printed": lambda record: record.update(acquisition="a\x1b[2J"),
    "its task's name": lambda record: record.update(task="../up"),
    "holds a path": lambda record: record["options"].update({"stateful.file": "/home/me/x"}),
    "is not built in": lambda r: r["plugins"][2].update(distribution="active-code-harness"),
    "has a space": lambda record: record.update(acquisition="margin "),
    "options are not those": lambda record: record["options"].update({"ngram.c": 5.0}),
    "format 2": lambda record: record.update(format=2),
}


@pytest.mark.parametrize("said", EDITS)
def test_an_edited_record_is_refused(cli, leaderboard, said):
    assert said in refusal(cli, edit(records(leaderboard)[0], EDITS[said]))


def test_another_methods_picks_are_refused(cli, leaderboard):
    theirs = json.loads(records(leaderboard, "*random-seed0*")[0].read_text())["rounds"]

    def swap(record):
        for ours, other in zip(record["rounds"], theirs, strict=True):
            ours["selected"] = other["selected"]

    assert "claims accuracy" in refusal(cli, edit(records(leaderboard)[0], swap))


def passed_off_as(path, other):
    """True scores of true picks, which another method made."""
    rounds = json.loads(other.read_text())["rounds"]
    return edit(path, lambda record: record.update(rounds=rounds))


def test_only_reproducing_shows_who_made_the_picks(cli, leaderboard):
    path = passed_off_as(records(leaderboard)[0], records(leaderboard, "*random-seed0*")[0])
    assert cli("verify", path).status == 0
    assert "in round 1 are not the plugin's" in refusal(cli, path, "--level", "reproduced")


def test_a_baseline_that_is_not_random_fails_its_replay(cli, leaderboard):
    path = passed_off_as(records(leaderboard, "*random-seed0*")[0], records(leaderboard)[0])
    assert "are not the plugin's" in refusal(cli, path)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda stored: stored[: len(stored) // 2], "not whole JSON"),
        (lambda stored: b"", "not whole JSON"),
        (lambda stored: b"[" * 100_000, "not whole JSON"),
        (lambda stored: b"{}", "no run record"),
        (lambda stored: stored + b" " * MOST_BYTES, "the limit is 16,000,000"),
    ],
)
def test_a_truncated_or_oversized_file_is_refused(cli, leaderboard, damage, said):
    path = records(leaderboard)[0]
    path.write_bytes(damage(path.read_bytes()))
    assert said in refusal(cli, path)
    assert cli("verify", leaderboard, "--level", "validated").status == 1


def test_a_record_as_an_editor_saves_it_is_the_same_record(cli, leaderboard):
    path = records(leaderboard)[0]
    text = json.dumps(json.loads(path.read_text()), indent=2)
    path.write_text(text, "utf-8-sig", newline="\r\n")
    assert cli("verify", path).out.startswith("replayed")


def test_no_field_grants_a_level_and_an_edit_loses_one(cli, leaderboard):
    cli("verify", leaderboard)
    for path in records(leaderboard):
        edit(path, lambda record: record.update(level="reproduced", verified="reproduced"))
    assert cli("leaderboard", leaderboard, "--check").status == 1
    cli("leaderboard", leaderboard)
    assert levels() == {"random": "replayed", "stateful": "unchecked"}


def test_an_honest_run_on_another_protocol_is_refused_and_keeps_its_own_board(cli):
    harness.evaluate("margin", task="toy-large", rounds=9, seeds=1, progress=False)
    before, done = snapshot("results"), cli("verify", "results")
    assert done.status == 1 and "not on the fixed protocol" in done.out
    assert snapshot("results") == before


def test_data_that_is_not_here_stops_at_validated(cli, leaderboard):
    other = setting(key="0" * 16, fingerprint="other", edition="older")
    path = edit(records(leaderboard)[0], other)
    done = cli("verify", path)
    assert (
        done.status == 1 and done.out.startswith("validated") and "of the edition older" in done.out
    )
    assert cli("verify", path, "--best-effort").status == 0


def test_a_replay_never_runs_a_checkpoints_own_code(cli, leaderboard):
    def change(record):
        record["model"] = record["plugins"][1]["name"] = "hf:someone/checkpoint"
        record["options"] = record["setting"]["model_options"] = {"hf.trust_remote_code": True}

    done = cli("verify", edit(records(leaderboard)[0], change))
    assert done.out.startswith("validated") and "a stranger's code" in done.out
