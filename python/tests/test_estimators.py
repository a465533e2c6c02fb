import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import QUICK, people
from imblearn.pipeline import make_pipeline
from pandas.testing import assert_frame_equal, assert_series_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from relddpm import Imputer, Oversampler

X = people()
y = pd.Series(np.where(X["size"] == "large", "NA", "EU"), name="3", dtype="category")


@pytest.mark.parametrize(
    ("index", "added"), [(pd.Index(np.arange(120)[::-1] * 2, name="row"), 239), (X.index.astype(str), None)]
)
def test_real_rows_come_first_with_their_index(index, added):
    real_X, real_y = X.set_axis(index).set_axis([7, 5, 3, 1], axis=1), y.set_axis(index)
    sampler = Oversampler(**QUICK, random_state=0)
    more_X, more_y = sampler.fit_resample(real_X, real_y)
    assert_frame_equal(more_X.iloc[:120], real_X)
    assert_series_equal(more_y.iloc[:120], real_y)
    assert more_X.index.equals(more_y.index)
    assert more_X.index[120] == added if added else more_X.index[120:].isna().all()
    assert more_y.value_counts().nunique() == 1
    assert sampler.summary_["newRows"] == len(more_X) - 120


def test_each_new_row_has_its_own_class_and_counts_are_as_asked():
    sizes = X["size"].cat.codes.to_numpy() * 10
    sampler = Oversampler(sampling_strategy={0: 101, 20: 67}, preset="fast", steps=150, random_state=0)
    more_X, more_y = sampler.fit_resample(X.to_numpy(), sizes)
    assert dict(pd.Series(more_y).value_counts()) == {0: 101, 10: (sizes == 10).sum(), 20: 67}
    assert (more_X.dtype, more_y.dtype) == (object, sizes.dtype)
    assert np.mean(more_X[120:, 0] == np.where(more_y[120:] == 0, "small", "large")) > 0.9


def test_no_class_is_taken_for_a_null_beside_a_schema():
    sampler = Oversampler(**QUICK, guidance=1, schema={"columns": {"visits": {"type": "category"}}})
    _, more_y = sampler.fit_resample(X, np.repeat(["1", "2", "NA"], [60, 40, 20]))
    assert dict(pd.Series(more_y).value_counts()) == {"1": 60, "2": 60, "NA": 60}


def test_parallel_folds_score_as_serial_ones():
    numbers = make_column_transformer(("passthrough", ["height"]))
    pipeline = make_pipeline(Oversampler(**QUICK, guidance=1, random_state=0), numbers, LogisticRegression())
    serial, parallel = (
        cross_val_score(pipeline, X, y, cv=2, scoring="neg_log_loss", n_jobs=jobs, error_score="raise")
        for jobs in (1, 2)
    )
    assert list(serial) == list(parallel)


@pytest.mark.parametrize(
    ("options", "data", "kind", "message"),
    [
        ({}, (X, y[:5]), ValueError, "X has 120 rows and y has 5"),
        ({}, (sparse.eye(120, format="csr"), y), TypeError, "sparse input"),
        ({}, (X.assign(odd=[1, "a"] * 60), y), TypeError, "column 'odd' mixes"),
        ({}, (X, y.shift()), ValueError, "y has missing values"),
        ({"stpes": 1}, (X, y), ValueError, 'no option "stpes".*"steps"'),
        ({"mark": "new"}, (X, y), ValueError, "no option 'mark'"),
        ({"sampling_strategy": {"NA": 200, "EU": 200}}, (X, y), ValueError, "must leave one class"),
    ],
)
def test_bad_input_is_refused(options, data, kind, message):
    with pytest.raises(kind, match=message):
        Oversampler(**options).fit_resample(*data)


def test_any_option_is_a_parameter():
    sampler = clone(Oversampler(max_time=5).set_params(steps=3, random_state=1))
    expected = {"max_time": 5, "steps": 3, "random_state": 1, "sampling_strategy": "auto"}
    assert pickle.loads(pickle.dumps(sampler)).get_params() == expected


@pytest.fixture(scope="module")
def imputer():
    return Imputer(preset="fast", steps=150, random_state=0).fit(people(300))


@pytest.mark.filterwarnings("error:.*outside what the model learned")
def test_the_imputer_fills_holes_and_changes_nothing_else(imputer):
    whole = people(60, seed=1).set_axis(["a", "b"] * 30)
    holes = np.arange(60)[:, None] % 3 == np.arange(4) % 3
    holed = whole.mask(holes)
    before = holed.copy()
    assert imputer.transform(holed.astype({"height": "Sparse[float32]"}))["height"].sparse.density == 1
    filled = imputer.transform(holed)
    assert_frame_equal(holed, before)
    assert filled.notna().all(axis=None)
    assert_frame_equal(filled.mask(holed.isna()), holed)
    # The mean would be 27 off.
    assert (filled["height"] - whole["height"])[holes[:, 1]].abs().mean() < 10
    assert_frame_equal(pickle.loads(pickle.dumps(imputer)).transform(holed), filled)


@pytest.mark.filterwarnings("ignore::relddpm.RelddpmWarning")
def test_the_imputer_learns_nothing_from_the_rows_that_it_fills(imputer):
    holed = pd.DataFrame({"size": ["large"], "height": np.nan, "visits": np.nan, "colour": None})
    others = people(200, seed=2).dropna()
    firsts = [
        imputer.transform(pd.concat([holed, rest]).infer_objects()).iloc[0].tolist()
        for rest in (others, others.assign(height=others["height"][::-1].to_numpy() + 500, colour="blue"))
    ]
    assert firsts[0] == firsts[1]
    alone = imputer.transform(holed).iloc[0]
    assert 165 < alone["height"] < 195
    assert alone["colour"] in ("red", "green")
    assert alone["visits"] in range(9)


@pytest.mark.filterwarnings("error::relddpm.RelddpmWarning")
@pytest.mark.parametrize("blank", [None, np.nan])
def test_a_column_without_a_value_is_filled_in_the_type_of_the_fit(blank):
    rows = people().assign(
        code=["01", "02"] * 60,
        grade=pd.Categorical([3, 1, 2] * 40),
        member=pd.Series([True, False, None, True] * 30, dtype=object),
        seen=pd.date_range("2024-01-01", periods=120, tz="Europe/Berlin"),
    )
    filled = Imputer(**QUICK, random_state=0).fit(rows).transform(pd.DataFrame(blank, [0], rows.columns))
    assert_series_equal(filled.dtypes, rows.dtypes)
    for name in ["size", "code", "grade", "member", "seen"]:
        assert filled.loc[0, name] in set(rows[name].dropna()), name


@pytest.mark.filterwarnings("ignore:there is no null to fill")
def test_the_imputer_fills_only_the_columns_that_are_named(imputer):
    holed = people(9).mask(np.eye(9, 4, dtype=bool))
    for columns, nulls in [(holed.columns[:2], ["visits", "colour"]), ([], list(holed))]:
        filled = copy.deepcopy(imputer).set_params(columns=columns).transform(holed)
        assert [name for name in filled if filled[name].hasnans] == nulls


def test_the_imputer_leaves_no_null_that_a_fact_would_keep():
    array = np.random.default_rng(0).normal(size=(200, 2)).astype("float32")
    array[:, 0] = array[:, 0] > 0
    array[array[:, 0] == 0, 1] = np.nan
    with pytest.warns(UserWarning, match="gives way"):
        filled = Imputer(preset="fast", steps=1, random_state=0).fit_transform(array)
    assert filled.dtype == array.dtype
    assert np.array_equal(np.where(np.isnan(array), filled, array), filled)
