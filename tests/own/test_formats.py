"""A file as people save it gives what the clean one does, or a message that says why not."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from datasets import ClassLabel, Dataset
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness.own import sheets, table, writers
from harness.own.layout import Layout
from harness.own.loading import load
from tests.own.rows import AWKWARD, job, read, save

ROWS = job()[0] + [{"name": "odd", "code": code, "label": ""} for code in AWKWARD[:-1]]
SOFFICE = shutil.which("soffice")


def picked(data, **details):
    selection = harness.select(data, 20, progress=False, **details)
    return selection.rows, selection.columns["row_id"]


@pytest.fixture
def clean():
    return picked(save(ROWS, "clean.csv"))


def rewritten(change, path="data.csv", **details):
    text = save(ROWS, path, **details).read_bytes().decode()
    Path(path).write_bytes(change(text).encode())
    return path


def renamed(names):
    return [dict(zip(names, row.values(), strict=True)) for row in ROWS]


def lines(rows, path="data.jsonl", end="\n", encoding="utf-8"):
    Path(path).write_bytes(end.join(map(json.dumps, rows)).encode(encoding))
    return path


def workbook(rows, top=0, notes=False):
    with xlsxwriter.Workbook("data.xlsx") as book:
        if notes:
            book.add_worksheet().write_string(0, 0, "Read me")
        sheet = book.add_worksheet()
        sheet.write_string(0, 0, "Functions to review")
        for at, row in enumerate([list(rows[0]), *(row.values() for row in rows)]):
            for column, cell in enumerate(row):
                sheet.write_string(top + at + (at > 50), top + column, cell)
    return "data.xlsx"


def parquet(rows):
    pd.DataFrame(rows).to_parquet("data.parquet")
    return "data.parquet"


def with_class_numbers():
    names = sorted({row["label"] for row in ROWS} - {""})
    rows = [row | {"label": ["", *names].index(row["label"]) - 1} for row in ROWS]
    return Dataset.from_list(rows).cast_column("label", ClassLabel(names=names))


def hub():
    Path("hub").mkdir()
    lines(ROWS, "hub/train.jsonl")
    return f"hf:{Path('hub').resolve()}"


NULLS = [row | {"label": row["label"] or None} for row in ROWS]
VARIANTS = {
    "mark": lambda: save(ROWS, encoding="utf-8-sig"),
    "utf-16": lambda: save(ROWS, "data.txt", "utf-16", delimiter="\t"),
    "semicolons": lambda: save(ROWS, delimiter=";"),
    "tabs": lambda: save(ROWS, "DATA.TSV", delimiter="\t"),
    "all quoted": lambda: save(ROWS, quoting=csv.QUOTE_ALL),
    "CRLF within code": lambda: rewritten(lambda t: t.replace("\n", "\r\n"), lineterminator="\n"),
    "blank rows": lambda: rewritten(lambda t: "\r\n" + t.replace("\r\n", "\r\n,,\r\n\r\n", 3)),
    "a title": lambda: rewritten(lambda t: 'sep=;\n"Review" of May, v2;;\n\n' + t, delimiter=";"),
    "empty columns": lambda: rewritten(lambda t: t.replace("\r\n", ",,\r\n")),
    "no trailing cell": lambda: rewritten(lambda t: t.replace(",\r\n", "\r\n")),
    "a repeated header": lambda: rewritten(lambda t: t + "name,code,label\r\n"),
    "names": lambda: save(renamed(["Name", " CODE", "Label  "])),
    "padded labels": lambda: save([row | {"label": f" {row['label']} "} for row in ROWS]),
    "jsonl": lambda: lines(NULLS),
    "jsonl, no key": lambda: lines([{k: v for k, v in row.items() if v} for row in ROWS]),
    "jsonl from Windows": lambda: lines(
        renamed(["name", "Code ", "LABEL"]), end="\r\n\r\n", encoding="utf-8-sig"
    ),
    "a JSON list": lambda: lines([ROWS], "data.json"),
    "parquet": lambda: parquet(NULLS),
    "parquet, names": lambda: parquet(renamed(["name", "Code", " label"])),
    "xlsx": lambda: workbook(ROWS),
    "xlsx, a title and two sheets": lambda: workbook(renamed(["name", "Code ", "Label"]), 2, True),
    "a frame": lambda: pd.DataFrame(NULLS, index=range(500, 500 + len(ROWS))),
    "a data set": with_class_numbers,
    "the Hub's layout": hub,
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_files_picks(clean, variant):
    assert picked(VARIANTS[variant]()) == clean


def test_so_do_a_sorted_file_and_a_folder(clean):
    for at, row in enumerate(ROWS):
        (path := Path("src", row["label"], f"{at}.py")).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(row["code"] + "\n", "utf-8", newline="\r\n")
    Path("src/.hidden").write_text("x"), Path("src/sort/a.class").write_bytes(b"\xca\xfe\0\0")
    assert picked("src")[1] == picked(save(ROWS[::-1]))[1] == clean[1]


def test_one_column_of_code_with_unquoted_commas():
    Path("data.csv").write_text('code\nf(a, b); g()\n"h(\n)"\n')
    assert sorted(harness.select("data.csv", 5).columns["code"]) == ["f(a, b); g()", "h(\n)"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (
            b"Export\nname;source;kind\na;b;c\n",
            "no column 'code'. It has 'name', 'source', 'kind'.",
        ),
        (b"code,labels\na,b\n", "no column 'label'. It has 'code', 'labels'."),
        (b"code,label\na,x\n\nf(a, b),x\n", "line 4 has more cells"),
        (b'code,label\na,x\n"b,y\nc,z\n', "line 3: a quote is not closed"),
        (b'code,label\n"s = "a"",x\n', "line 2: a quote"),
        (b"code,label\na,x\nb,caf\xe9\n", "line 3: 'label' is not UTF-8"),
        (b"Code,CODE\na,b\n", "2 columns 'code'"),
        (b"code,label\n", "has no rows"),
        (b"\n\n", "is empty"),
    ],
)
def test_an_ambiguous_file_gets_one_line(cli, content, said):
    Path("data.csv").write_bytes(content)
    done = cli("select", "--data", "data.csv", "-n", 1)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1) and said in done.err
    assert [path.name for path in Path().iterdir()] == ["data.csv"]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.jsonl", '{"code": "a"}\n\n{"code": "b",}', "line 3 is not JSON"),
        ("a.jsonl", '"a"', "line 1 is no object"),
        ("a.xlsx", "code", "as a workbook"),
        ("a.parquet", "code", "as Parquet"),
        ("a.pkl", "code", "must end in"),
    ],
)
def test_a_damaged_file_is_named(name, content, said):
    Path(name).write_text(content)
    with pytest.raises(harness.HarnessError, match=said):
        picked(name)


def test_limits(monkeypatch):
    path = save([*ROWS, {"name": "long", "code": AWKWARD[-1], "label": "sort"}])
    assert len(picked(path)[0]) == 20
    monkeypatch.setattr(sheets, "MOST_CHARACTERS", 100_000)
    with pytest.raises(harness.HarnessError, match="over 100,000 characters"):
        picked(path)
    monkeypatch.setattr(table, "MOST_ROWS", 100)
    for data in (path, lines(ROWS), parquet(ROWS), pd.DataFrame(ROWS)):
        with pytest.raises(harness.HarnessError, match="over 100 rows"):
            picked(data)


@settings(max_examples=25)
@given(
    st.lists(st.text("'=+-@ 1a\"\n,;\té", min_size=1).filter(str.strip), min_size=1, unique=True),
    st.sampled_from([".csv", ".tsv", ".xlsx", ".jsonl", ".parquet"]),
)
def test_what_is_written_is_read_back(tmp_path_factory, codes, suffix):
    path = tmp_path_factory.mktemp("batch") / f"batch{suffix}"
    writers.write(path, {"row_id": [f"r{at:016x}" for at in range(len(codes))], "code": codes})
    assert load(path, Layout()).table["code"] == codes


def convert(path, suffix, folder, *flags):
    profile = f"-env:UserInstallation={Path('profile').resolve().as_uri()}"
    command = [
        SOFFICE,
        profile,
        "--headless",
        *flags,
        "--convert-to",
        suffix,
        "--outdir",
        folder,
        path,
    ]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    return Path(folder, path.name).with_suffix("." + suffix.partition(":")[0])


@pytest.mark.skipif(not SOFFICE, reason="no LibreOffice")
@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_batch_survives_libreoffice(suffix):
    data = save([{"code": code} for code in AWKWARD[:-1]])
    columns = harness.select(data, 99).columns
    columns["label"] = ["1", "1.0", "true", "NA", "-1", "a-b", "007"]
    writers.write(batch := Path(f"batch{suffix}"), columns)
    opened = convert(batch, "ods", "opened", *(["--infilter=CSV:44,34,76"] * (suffix == ".csv")))
    saved = convert(opened, "csv:Text - txt - csv (StarCalc):59,34,76", "saved")
    expected = load(data, Layout(), [batch])
    for returned in (opened, saved):
        found = load(data, Layout(), [returned])
        assert (
            found.scheme.encode(found.labels).tolist()
            == expected.scheme.encode(expected.labels).tolist()
        )
    # Nothing was run as a formula, and only a delimited batch has apostrophes to keep it so.
    codes = load(saved if suffix == ".csv" else opened, Layout()).table["code"]
    assert codes == [
        code.replace("\t", "" if suffix == ".csv" else "\t") for code in columns["code"]
    ]
    assert suffix != ".csv" or not any(row["code"][0] in "=+-@" for row in read(batch))
