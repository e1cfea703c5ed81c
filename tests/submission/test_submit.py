"""`harness submit`, and the check of a pull request that holds to the same rules."""

import getpass
import json
import shutil
from pathlib import Path

import pytest

import harness
from harness.records import read_run
from harness.store import place_of
from tests.submission.conftest import board, edit, levels, records, snapshot
from tests.support import install

SOURCE = "git+https://example.org/toys@0123abc"
PLUGIN = """
import harness

@harness.hookimpl
def harness_acquisitions():
    return [harness.Acquisition("mine", lambda pool, n: range({0}, {0} + n))]
"""


def run(*acquisitions, **details):
    harness.evaluate(*acquisitions, task="toy-large", model="ngram", progress=False, **details)


def refused(cli, *flags):
    before, done = snapshot("leaderboard"), cli("submit", "results", *flags)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert snapshot("leaderboard") == before
    return done.err


def test_records_go_in_with_their_package_and_no_user_or_path(cli, results, tmp_path):
    before, done = snapshot(results), cli("submit", results, "--source", SOURCE)
    assert "git add --all leaderboard/toy-large/runs" in done.out and "pull request" in done.out
    assert len(records("leaderboard", "*")) == 11 and snapshot(results) == before
    text = records("leaderboard")[0].read_text()
    expected = {"distribution": "toy-plugins", "version": "1.0", "source": SOURCE}
    assert expected.items() <= json.loads(text)["plugins"][2].items()
    everything = b"".join(snapshot("leaderboard").values())
    assert not any(str(each).encode() in everything for each in (tmp_path.parent, Path.home()))
    assert f'"{getpass.getuser()}"' not in text
    assert f"pip install {SOURCE}" in Path("leaderboard/toy-large/leaderboard.md").read_text()


def test_the_source_is_the_commit_that_pip_installed_without_its_login(site):
    install(site, "mine", PLUGIN.format(0))
    direct, sources = site / "mine-1.0.dist-info/direct_url.json", []
    for url in ("https://me:token@example.org/mine", "file:///home/me/mine"):
        direct.write_text(json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc"}}))
        found = harness.evaluate("mine", task="toy", init=9, rounds=0, seeds=1, out=url[:4])
        sources.append(found.runs[-1].origin("acquisition").source)
    assert sources == ["git+https://example.org/mine@abc", None]


def test_a_missing_or_unfinished_seed_is_refused(cli, results):
    edit(records(results)[1], lambda record: record.update(status="running"))
    records(results)[3].unlink()
    assert "stateful: it lacks seeds 1, 3" in refused(cli)
    assert not Path("leaderboard").exists()


def test_a_row_with_no_finished_seed_is_refused(cli, results):
    for path in records(results):
        edit(path, lambda record: record.update(status="failed", error="broken"))
    assert "stateful: no seed has finished" in refused(cli)


def test_trials_are_left_out_and_a_part_can_be_chosen(cli, results):
    run("stateful", seeds=[100], on="validation")
    run("margin", seeds=1)
    assert "--acq" in refused(cli)
    done = cli("submit", results, "--acq", "stateful")
    assert "Leaving out 2 runs (it is not on" in done.err and "margin" not in levels()
    assert board()["reference"]


def test_another_protocol_is_refused(cli):
    run("margin", rounds=3)
    assert "not on the fixed protocol" in refused(cli)


def test_a_bare_function_is_left_out(cli, results):
    run(lambda pool, n: range(n), seeds=1)
    done = cli("submit", results)
    assert "not from an installed package" in done.err and "lambda" not in levels()


def test_it_warns_of_a_plugin_that_was_edited_after_its_runs(cli, results):
    for path in records(results):
        edit(path, lambda record: record["plugins"][2].update(code="earlier"))
    assert "edited since these runs" in cli("submit", results).err
    assert "edited since" not in cli("submit", "results", "--acq", "random", "--to", "other").err


def test_a_refused_row_can_be_replaced(cli, results, leaderboard):
    edit(
        records(leaderboard, "*random-seed0*")[0],
        lambda r: r["rounds"][1]["metrics"].update(accuracy=0),
    )
    assert cli("verify", leaderboard, "--acq", "random").status == 1 and "random" not in levels()
    assert cli("submit", results).status == 0 and levels()["random"] == "validated"


@pytest.mark.parametrize("path", ["/home/me/m", "~/m", "./m", "C:\\Users\\me", "file:///m"])
def test_a_path_is_refused(cli, results, path):
    edit(records(results)[0], lambda record: record["environment"].update(checkpoint=f"{path} 1"))
    assert "holds a path" in refused(cli)


@pytest.mark.parametrize("source", ["https://me:token@example.org/x", "/home/me", "http://x.org"])
def test_a_source_must_be_public(cli, results, source):
    assert "no login" in refused(cli, "--source", source)


def test_a_ledger_among_the_results_grants_nothing(cli, results):
    assert cli("verify", results).status == 0 and cli("submit", results).status == 0
    assert (levels(results)["stateful"], levels()["stateful"]) == ("replayed", "validated")


def test_submitting_again_changes_nothing_but_may_add_a_source(cli, results, leaderboard):
    before = snapshot(leaderboard)
    assert "Kept" in cli("submit", results).out and snapshot(leaderboard) == before
    for source in (f"{SOURCE}typo", SOURCE):  # the task is of that package too
        assert "11 records went" in cli("submit", results, "--source", source).out
    assert (
        "Added" not in cli("submit", results).out and SOURCE in records(leaderboard)[0].read_text()
    )


def edition(folder, **origin):
    """The row as another version or package would make it: with other picks."""

    def change(record):
        record["plugins"][2].update(origin)
        record["revision"] = "0" * 16
        record["rounds"][-1]["selected"].reverse()

    for path in records(folder):
        edit(path, change)


def test_only_a_later_version_of_its_package_replaces_a_row(cli, results, leaderboard):
    edition(results)
    assert "Raise your package's version" in refused(cli)
    edition(results, distribution="other", version="2")
    assert "belongs to toy-plugins" in refused(cli)
    edition(results, distribution="toy-plugins")
    old = records(leaderboard)
    assert cli("submit", results).status == 0
    assert len(records(leaderboard)) == 5 and not any(path.exists() for path in old)


@pytest.fixture
def proposed(cli, made, leaderboard):
    """A pull request as `submit` describes it: the leaderboard, and one more row's records."""
    shutil.copytree(leaderboard, "clone")
    assert cli("submit", made / "new", "--to", "clone").status == 0
    shutil.copytree(leaderboard, "proposed")
    for path in records("clone", "*margin*"):
        shutil.copy(path, "proposed/toy-large/runs")
    return Path("proposed")


def test_a_pull_request_has_only_its_new_records_checked(cli, proposed):
    before, done = snapshot("."), cli("verify", proposed, "--against", "leaderboard")
    assert done.status == 0 and done.out.count("reproduced") == done.out.count("margin") == 5
    assert snapshot(".") == before


def forge_ledger(folder):
    ledger = folder / "toy-large/verified.json"
    ledger.write_text(ledger.read_text().replace("validated", "reproduced"))


def dodge_the_replay(folder):
    for path in records(folder, "*margin*"):
        edit(path, lambda record: record["setting"].update(fingerprint="other"))


ABUSES = {
    "only run records may change": forge_ledger,
    "page.html: only run records": lambda folder: (folder / "toy-large/runs/page.html").touch(),
    "takes a maintainer": lambda folder: records(folder)[0].unlink(),
    "lacks seed 2": lambda folder: records(folder, "*margin*")[2].unlink(),
    "would call it": lambda folder: records(folder, "*margin*")[0].rename(
        folder / "toy-large/runs/x.json"
    ),
    "it is a link": lambda folder: (folder / "toy-large/runs/x.json").symlink_to(
        records(folder)[0].name
    ),
    "there already": lambda folder: edition(folder),
    "not that of the other records": dodge_the_replay,
}


@pytest.mark.parametrize("said", ABUSES)
def test_a_pull_request_can_do_no_more_than_submit_does(cli, proposed, said):
    ABUSES[said](proposed)
    done = cli("verify", proposed, "--against", "leaderboard", "--level", "validated")
    assert done.status == 1 and said in done.out


def test_replacing_a_row_takes_a_maintainers_word(cli, leaderboard):
    proposed = Path(shutil.copytree(leaderboard, "proposed"))
    for path in records(proposed):
        edit(path, lambda record: record["plugins"][2].update(version="9", source=SOURCE))
    command = "verify", proposed, "--against", leaderboard
    assert (cli(*command).status, cli(*command, "--allow-removals").status) == (1, 0)


@pytest.mark.parametrize("claims", [{}, {"version": "0.0.1"}])
def test_other_picks_under_a_built_ins_name_do_not_pass(cli, proposed, claims):
    def rename(record):
        record.update(acquisition="gini", revision="0" * 16, model_revision="other")
        record["plugins"][2].update(name="gini", **claims)

    for path in records(proposed, "*margin*"):
        path.rename(proposed / place_of(read_run(edit(path, rename))))
    done = cli("verify", proposed, "--against", "leaderboard", "--best-effort")
    assert done.status == 1 and "must be reproduced" in done.out
