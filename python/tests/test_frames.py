"""The functions, and what becomes of frames on their way through Node."""

import copy
import datetime as dt
import json
import pickle
import subprocess
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from conftest import QUICK, ROOT, people
from pandas.testing import assert_frame_equal
from scipy import sparse

import relddpm


def test_types_labels_and_index_come_back():
    random = np.random.default_rng(0)
    codes = random.integers(0, 3, 90)

    def of(*values):
        return [values[code] for code in codes]

    days = pd.Timestamp("2024-03-01") + pd.to_timedelta(random.integers(0, 10**7, 90), "s")
    columns = {
        "nullable": pd.array(of(1, None, 3), "UInt8"),
        "flag": pd.array(of(True, None, False), "boolean"),
        "text": of("a", None, "c"),
        "string": pd.array(of("a", None, "c"), "string"),
        "object": pd.Series(of("a", "b", "c"), dtype=object),
        "berlin": days.tz_localize("UTC").tz_convert("Europe/Berlin").as_unit("ns"),
        "seconds": days.as_unit("s"),
        "wait": pd.to_timedelta(codes, "h"),
        "day": of(*(dt.date(2024, 1, day) for day in (1, 2, 3))),
        "price": of(Decimal("1.10"), Decimal("2.25"), None),
        "grade": pd.Categorical(of(3, 2, 1), [9, 3, 2, 1], ordered=True),
        "band": pd.cut(codes + 0.5, [0, 1, 2, 3, 4]),
        "tags": pd.array(of([1], [], [1, 2]), pd.ArrowDtype(pa.list_(pa.int8()))),
        ("a", "tuple"): pd.arrays.SparseArray(of(0.0, 0.5, 0.0), fill_value=0),
        7: codes.astype("int8"),
    }
    frame = people(90).join(pd.DataFrame(columns)).set_axis(days.tz_localize("UTC").rename("seen"))
    made = relddpm.synthesize(frame, 60, **QUICK, histories=False, seed=1)
    assert len(made) == 60
    assert_frame_equal(made.iloc[:0], frame.iloc[:0])
    for name in ["nullable", "flag", "text", "wait", "day", "price", "grade", "band", 7]:
        assert set(made[name].dropna()) == set(frame[name].dropna()), name
    assert made["berlin"].between(frame["berlin"].min(), frame["berlin"].max()).all()


def test_an_array_gives_an_array():
    array = np.random.default_rng(0).normal(size=(60, 2)).astype("float32")
    made = relddpm.synthesize(array, 9, **QUICK, where="x1 > 0", seed=np.int64(1))
    assert (made.shape, made.dtype) == ((9, 2), array.dtype)
    assert (made[:, 1] > 0).all()


def test_a_model_gives_the_same_rows_after_a_copy_and_as_the_command_line(model, tmp_path, monkeypatch):
    rows = model.sample(30, seed=2, where="height > 120")
    assert (rows["height"] > 120).all()
    assert_frame_equal(rows.iloc[:0], people(0).astype({"colour": "str"}))
    monkeypatch.chdir(tmp_path)
    model.save("people.relddpm")
    for other in [pickle.loads(pickle.dumps(model)), copy.deepcopy(model), relddpm.load_model("people.relddpm")]:
        assert_frame_equal(other.sample(30, seed=2, where="height > 120"), rows)
    flags = ["-n", "30", "--seed", "2", "--where", "height > 120", "-o", "rows.parquet", "--quiet"]
    subprocess.run(["node", ROOT / "dist/cli/main.js", "sample", "people.relddpm", *flags], check=True)
    assert_frame_equal(pd.read_parquet("rows.parquet"), rows)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["people.relddpm", "rows.parquet"]
    with pytest.raises(ValueError, match="model") as caught:
        relddpm.load_model("rows.parquet")
    assert caught.value.code == "invalid_model"


def test_a_frame_is_an_option_too(model):
    summaries = []
    rows = model.sample(given=pd.DataFrame({"colour": ["red", "green", "red"]}), on_summary=summaries.append)
    assert list(rows["colour"]) == ["red", "green", "red"]
    assert [summary["rows"] for summary in summaries] == [3]


def test_no_faked_value_stays_among_the_categories_or_in_a_pickle():
    emails = pd.Categorical([f"person{i}@clinic.test" for i in range(120)])
    frame = people().assign(email=emails, patient_id=pd.Categorical(7_000_013 + 977 * np.arange(120)))
    frame.attrs["source"] = "clinic.test"
    fitted = relddpm.fit(frame, **QUICK, seed=1)
    assert b"clinic.test" not in pickle.dumps(fitted)
    made = fitted.sample(20, seed=1)
    for name in ["email", "patient_id"]:
        assert made[name].notna().all()
        assert not set(made[name].cat.categories) & set(frame[name])


def test_a_frame_is_filled_from_itself():
    whole = people().set_axis(np.arange(120)[::-1] * 2)
    holed = whole.assign(height=whole["height"].mask(np.arange(120) % 4 == 0))
    filled = relddpm.impute(holed, preset="fast", steps=100, best_guess=True, seed=1)
    assert filled.notna().all(axis=None)
    assert_frame_equal(filled.mask(holed.isna()), holed)
    # The mean would be 27 off.
    assert (filled["height"] - whole["height"])[holed["height"].isna()].abs().mean() < 10


def test_a_database_is_completed_below_its_real_rows():
    teams = pd.DataFrame({"id": range(1, 41), "city": ["north", "south"] * 20}, index=range(5, 85, 2))
    members = people().assign(team_id=np.arange(120) % 50 + 1).iloc[::-1]
    schema = {"tables": {"members": {"foreignKeys": [{"columns": "team_id", "references": "teams"}]}}}
    schema["tables"]["teams"] = {"primaryKey": "id"}
    tables = relddpm.complete({"members": members, "teams": teams}, **QUICK, schema=schema, seed=1)
    assert_frame_equal(tables["members"], members)
    assert_frame_equal(tables["teams"].iloc[:40], teams)
    assert sorted(tables["teams"]["id"]) == list(range(1, 51))
    assert tables["teams"].index.is_unique


def test_a_report_shows_itself():
    real = people().rename(columns={"colour": '"></iframe><b>'})
    report = relddpm.evaluate(real, real.set_axis(real.index + 5), seed=1)
    assert report["tables"][0]["privacy"]["exactCopies"]["synthetic"] == 100
    assert repr(report).startswith(report["verdict"]["summary"])
    assert report["verdict"]["summary"] in report.html
    assert report._repr_html_().count("<") == 2
    assert pickle.loads(pickle.dumps(report)).html == report.html
    assert json.loads(json.dumps(report))["seed"] == 1


@pytest.mark.parametrize(
    ("data", "kind", "message"),
    [
        (sparse.eye(3, format="csr"), TypeError, "sparse input"),
        ([1, 2], TypeError, "expected a pandas DataFrame"),
        (pd.DataFrame({"a": [1, "x"]}), TypeError, "column 'a' mixes the types number, str"),
        (pd.DataFrame({"a": [1.5, True]}), TypeError, "mixes the types bool, number"),
        (pd.DataFrame({"a": [dt.date(2024, 1, 1), dt.datetime(2024, 1, 1, 9)]}), TypeError, "date, datetime"),
        (pd.DataFrame({"a": [object(), object()]}), TypeError, "column a"),
        (pd.DataFrame({"a": [1j, 2j]}), TypeError, "column a"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), ValueError, "several columns called '1'"),
        (pd.DataFrame(), ValueError, "no columns"),
        (people(0), ValueError, "^the frame has no rows"),
        ({1: people()}, TypeError, "must be strings"),
        ("-", ValueError, "standard stream"),
        ("no such file.csv", OSError, "no such file"),
    ],
)
def test_bad_data_is_refused(data, kind, message):
    with pytest.raises(kind, match=message):
        relddpm.fit(data)


def test_errors_have_codes_and_name_keywords():
    cases = [
        ({"max_tim": 1}, 'no option "max_tim".*"max_time"'),
        ({"max_time": "--steps"}, '^`max_time` must be .*, not "--steps"'),
    ]
    for options, message in cases:
        with pytest.raises(ValueError, match=message) as caught:
            relddpm.fit(people(), **options)
        assert isinstance(caught.value, relddpm.RelddpmError)
        assert pickle.loads(pickle.dumps(caught.value)).code == "invalid_option"
    with pytest.raises(OSError, match="missing") as caught:
        relddpm.inspect("missing.csv")
    assert pickle.loads(pickle.dumps(caught.value)).code == "cannot_read"


def test_warnings_have_codes_and_point_at_the_caller():
    with pytest.warns(relddpm.RelddpmWarning) as caught:
        relddpm.inspect(pd.DataFrame({"colour": ["red", "Red ", "blue"] * 20}))
    assert [(each.message.code, each.message.column, each.filename) for each in caught] == [
        ("lookalike_categories", "colour", __file__)
    ]
