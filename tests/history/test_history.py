"""History against a row-by-row count, and what must never reach a row."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from automl_imb import ClassifierSpec, DataWarning, InputError, Start, load
from automl_imb.history.events import Events
from automl_imb.history.learning import learn_history
from automl_imb.reading import files
from automl_imb.schema.preparing import prepare
from automl_imb.schema.spelling import UNSTATED
from tests.support import quick

DAY = 86_400
START = pd.Timestamp("2024-01-01")


def ledger(rows=900, days=60, seed=0):
    """Times fall on whole hours, so that many are equal. A third of the cards turn bad for good."""
    rng = np.random.default_rng(seed)
    hours, card = np.sort(rng.integers(0, 24 * days, rows)), rng.integers(0, 24, rows)
    turns_bad = np.where(np.arange(24) % 3, np.inf, rng.uniform(0, 20 * days, 24))
    X = pd.DataFrame(
        {
            "at": START + pd.to_timedelta(hours, "h"),
            "card": card + 1000,
            "amount": np.where(rng.random(rows) < 0.05, np.nan, rng.lognormal(3, 1, rows).round(2)),
        }
    )
    return X, pd.Series(((hours > turns_bad[card]) | (rng.random(rows) < 0.04)).astype(int), name="label")


def training_columns(X, y, delay=2 * DAY):
    data, history = learn_history(prepare(X, y, [], time="at", entities=["card"]), X, y, delay, UNSTATED)
    return data.table.frame().filter(like="card:"), history


def with_history(**settings):
    return quick(**{"entities": ["card"], "label_delay": "2d", "outer_cv": None} | settings)


@pytest.fixture(scope="module")
def trained():
    X, y = ledger(1500, 100)
    old = X["at"] < START + pd.Timedelta(days=70)
    return with_history().fit(X[old], y[old], time="at"), X[~old], y[~old], X[old], y[old]


@pytest.mark.parametrize("seed", range(3))
def test_each_column_equals_a_count_over_the_earlier_rows(seed):
    X, y = ledger(400, seed=seed)
    X = X.sample(frac=1, random_state=seed)
    y = y[X.index].where(np.random.default_rng(seed).random(len(y)) > 0.1)
    found, history = training_columns(X, y)
    assert history.windows == [[3 * DAY, 14 * DAY, 30 * DAY]]
    for place, (_, row) in enumerate(X[y.notna()].head(60).iterrows()):
        own = X[X["card"] == row["card"]]
        age = (row["at"] - own["at"]).dt.total_seconds()
        recent = own[(age > 0) & (age <= 14 * DAY)]
        labels = y[own.index]
        is_known = (age > 2 * DAY) & (age <= 32 * DAY)
        last_negative = age[is_known & (labels == 0)].min()
        expected = {
            "rows in the last 14 days": len(recent),
            "sum of amount in the last 14 days": recent["amount"].sum(),
            "time since its last row": age[(age > 0) & (age <= 30 * DAY)].min(),
            "label rate in the last 14 days of known labels": labels[is_known & (age <= 16 * DAY)].mean(),
            "time since its last known positive": age[is_known & (labels == 1)].min(),
            "time since its last known negative": last_negative,
            "known positives in a row": (is_known & (labels == 1) & ~(age >= last_negative)).sum(),
        }
        for name, value in expected.items():
            assert found[f"card: {name}"][place] == pytest.approx(value, rel=1e-5, nan_ok=True), name


def test_a_label_is_known_only_after_the_very_second_that_its_delay_ends():
    X, y = ledger(200)
    extra = pd.DataFrame({"at": START + pd.to_timedelta([0, 2 * DAY, 2 * DAY + 1], "s"), "card": 7, "amount": 1.0})
    found, _ = training_columns(pd.concat([extra, X], ignore_index=True), np.append([1, 0, 0], y))
    assert found["card: known positives in a row"][:3].tolist() == [0, 0, 1]


def test_in_training_no_later_row_and_no_label_not_yet_known_reaches_a_row():
    X, y = ledger()
    cut = START + pd.Timedelta(days=40)
    changed = X.copy()
    changed.loc[X["at"] >= cut, "card"] = X["card"][X["at"] >= cut].to_numpy()[::-1]
    changed.loc[X["at"] >= cut, "amount"] *= 1000
    flipped = y.where(X["at"] < cut - pd.Timedelta(days=2), 1 - y)
    before, after = (
        learn_history(prepare(*each, [], time="at", entities=["card"], pos_label=1), *each, 2 * DAY, UNSTATED)[0]
        for each in ((X, y), (changed, flipped))
    )
    np.testing.assert_array_equal(before.table.numbers[X["at"] < cut], after.table.numbers[X["at"] < cut])
    assert not np.array_equal(before.table.numbers, after.table.numbers, equal_nan=True)


def test_in_use_no_later_row_and_no_label_not_yet_known_reaches_a_row(trained):
    model, X, y, *_ = trained
    for at in range(60, len(X), 70):
        row, now = X.iloc[[at]], X["at"].iloc[at]
        expected = model.predict_proba(row, history=(X, y))
        earlier = X["at"] < now
        known = y.where(X["at"] < now - pd.Timedelta(days=2))
        wild = X.assign(amount=X["amount"].where(earlier, 1e9))
        np.testing.assert_array_equal(model.predict_proba(row, history=(X[earlier], known[earlier])), expected)
        np.testing.assert_array_equal(model.predict_proba(row, history=(wild, known.fillna(1 - y))), expected)


def test_later_rows_get_the_columns_that_they_would_have_had_in_training():
    X, y = ledger()
    _, history = training_columns(X[:700], y[:700])
    data = prepare(X[:700], y[:700], [], time="at", entities=["card"])
    everything = history.reader.read(data.schema, X, UNSTATED, y.to_numpy())
    later = np.arange(700, len(X))
    table = data.schema.transform(X[700:])
    in_use = history.with_events(everything[later]).added_to(table, history.reader.read(data.schema, X[700:], UNSTATED))
    assert len(history.events) < 700
    np.testing.assert_array_equal(in_use.numbers, history.extended(table, everything[later], everything).numbers)


def test_a_row_counts_once_whichever_sources_hold_it_and_however_they_spell_it(trained):
    model, X, y, old_X, old_y = trained
    expected = model.predict_proba(X, history=(X, y))
    everything = pd.concat([old_X, X]).sample(frac=1, random_state=0)
    as_text = everything.astype(str)
    np.testing.assert_allclose(
        model.predict_proba(X, history=(as_text, pd.concat([old_y, y])[as_text.index])), expected
    )
    np.testing.assert_allclose(model.predict_proba(X[::7], history=(X, y)), expected[::7])
    assert model.score(X, y) == model.evaluate(X, y, history=(X, y))["mean"]["balanced_accuracy"]


def test_equal_rows_within_one_source_all_count():
    X, y = ledger(200)
    twice = pd.DataFrame({"at": START + pd.to_timedelta([0, 0, 60], "s"), "card": 7, "amount": 1.0})
    _, history = training_columns(X, y)
    schema = prepare(X, y, [], time="at", entities=["card"]).schema
    rows = history.reader.read(schema, twice, UNSTATED)
    frame = history.with_events(rows).added_to(schema.transform(twice), rows).frame()
    assert frame.filter(like="card: rows").iloc[:, 0].tolist() == [0, 0, 2]


def test_known_labels_find_the_bad_cards_also_after_saving(trained):
    model, X, y, old_X, old_y = trained
    model.save("model.zip")
    chance = model.predict_proba(X, history=(X, y))
    assert roc_auc_score(y, chance[:, 1]) > 0.9
    np.testing.assert_allclose(load("model.zip").predict_proba(X, history=(X, y)), chance)
    assert not model.schema_.loc["card", "used"]
    pipeline = model.best_pipeline_
    refitted = clone(pipeline).fit(old_X, old_y)
    np.testing.assert_allclose(refitted.predict_proba(X[:20]), pipeline.predict_proba(X[:20]), atol=1e-6)


def test_thinning_changes_no_rows_history():
    seen = []

    class Spy(LogisticRegression):
        def fit(self, X, y):
            self.rows_ = X
            return super().fit(np.nan_to_num(X[:, :3]), y)

        def decision_function(self, X):
            return super().decision_function(np.nan_to_num(X[:, :3]))

    X, y = ledger()
    for most in (None, 300):
        spec = ClassifierSpec("spy", Spy, view="native", max_rows=most, starts=[Start({})])
        with warnings.catch_warnings(action="ignore"):
            rows = with_history(classifiers=[spec]).fit(X, y, time="at").best_pipeline_[-1].rows_
        seen.append({row.tobytes() for row in rows})
    assert len(seen[1]) == 300
    assert seen[1] < seen[0]


def test_no_fold_trains_on_a_label_that_is_not_yet_known():
    model = with_history(outer_cv="auto").fit(*ledger(), time="at")
    assert model.ageing_.query("by == 'age'")["start"].min() > pd.Timedelta(days=2)


def test_a_hole_in_the_rows_or_the_labels_is_said(trained):
    model, X, y, *_ = trained
    with pytest.warns(DataWarning, match="No rows are known for a stretch of 30 days"):
        model.predict(X[-5:])
    with pytest.warns(DataWarning, match="No labels are known"):
        model.predict(X[-5:], history=X)
    with warnings.catch_warnings(action="error"):
        model.predict(X[:5])
        model.predict(X[-5:], history=(X, y))


def test_a_row_with_no_time_or_no_entity_gets_an_answer_and_changes_no_other(trained):
    model, X, *_ = trained
    odd = pd.concat([X[:20], X[:1].assign(at=pd.NaT), X[:1].assign(card=None)], ignore_index=True)
    proba = model.predict_proba(odd)
    assert np.isfinite(proba).all()
    np.testing.assert_allclose(proba[:20], model.predict_proba(X[:20]))


def test_the_command_gives_pythons_answer_for_a_file_in_pieces_and_out_of_order(trained, command, monkeypatch):
    model, X, y, *_ = trained
    model.save("model.zip")
    shuffled = X.sample(frac=1, random_state=0)
    shuffled.to_csv("rows.csv", index=False)
    X.assign(label=y)[:200].to_csv("past.csv", index=False)
    whole = files.read_chunks

    def in_pieces(*arguments, **options):
        return (chunk[at : at + 90] for chunk in whole(*arguments, **options) for at in range(0, len(chunk), 90))

    monkeypatch.setattr("automl_imb.cli.predict.read_chunks", in_pieces)
    assert command("predict", "model.zip", "rows.csv", "--history", "past.csv", "--out", "out.csv").status == 0
    with warnings.catch_warnings(action="ignore"):
        expected = model.predict_proba(shuffled, history=(X[:200], y[:200]))[:, 1]
    np.testing.assert_allclose(pd.read_csv("out.csv")["probability_1"], expected, atol=1e-6)
    assert command("predict", "model.zip", "rows.csv", "--history", "past.csv", "--out", "past.csv").status == 2


def test_a_time_of_plain_numbers_works_in_its_own_unit():
    X, y = ledger()
    X["at"] = (X["at"] - START) // pd.Timedelta(hours=1)
    model = with_history(label_delay=48).fit(X[:700], y[:700], time="at")
    assert roc_auc_score(y[700:], model.predict_proba(X[700:], history=(X, y))[:, 1]) > 0.85
    with pytest.raises(InputError, match="label_delay must be a number in their unit"):
        with_history().fit(X, y, time="at")


def test_what_history_needs_is_said(fitted):
    X, y = ledger(200)
    for time in (None, X["at"].to_numpy()):
        with pytest.raises(InputError, match="entities needs a time"):
            with_history().fit(X, y, time=time)
    with pytest.raises(InputError, match="Did you mean 'card'"):
        with_history(entities=["cart"]).fit(X, y, time="at")
    with pytest.raises(InputError, match="takes no history"):
        fitted.predict(X, history=(X, y))


def test_ids_that_come_back_are_suggested_as_entities():
    X, y = ledger()
    X["customer_id"] = np.random.default_rng(0).integers(0, 200, len(X))
    (note,) = [each for each in quick(outer_cv=None).fit(X, y, time="at").notes_ if "--entity" in each]
    assert note.startswith("The values of 'customer_id' come back")


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [([1, 0], [0], [0, 1]), ([1], [0], [0]), ([1], [-1, -1], [-1, 1]), ([0, -1], [1], [0, 1]), ([-1], [1, 1], [1, 1])],
)
def test_equal_events_keep_their_labels_unless_a_later_source_corrects_them(earlier, later, expected):
    def equal(labels):
        return Events(
            np.zeros(len(labels)), np.ones((len(labels), 1), np.uint64), np.ones((len(labels), 0)), np.array(labels)
        )

    assert sorted(Events.merged([equal(earlier), equal(later)]).labels) == expected


def test_an_empty_history_adds_nothing(trained):
    model, X, y, *_ = trained
    np.testing.assert_array_equal(model.predict_proba(X[:5], history=(X[:0], y[:0])), model.predict_proba(X[:5]))


def test_money_is_the_amount_and_counters_and_coordinates_come_after_it():
    X, y = ledger()
    rng = np.random.default_rng(0)
    X = X.assign(running=np.cumsum(rng.random(len(X))), **{name: rng.uniform(10, 50, len(X)) for name in "abc"})
    amounts = training_columns(X, y)[1].measures.amounts
    assert "amount" in amounts
    assert "running" not in amounts


def test_a_mistyped_year_changes_neither_the_windows_nor_what_is_kept():
    X, y = ledger()
    clean = training_columns(X, y)[1]
    X.loc[3, "at"] += pd.Timedelta(days=36_500)
    stray = training_columns(X, y)[1]
    assert (stray.windows, len(stray.events)) == (clean.windows, len(clean.events) + 1)


def test_the_best_pipeline_keeps_the_positive_class_of_its_history():
    X, y = ledger()
    pipeline = with_history(pos_label=0).fit(X, y, time="at").best_pipeline_
    refitted = clone(pipeline).fit(X, y)
    assert refitted[0].history_.events.labels.mean() == pipeline[0].history_.events.labels.mean() > 0.5


@pytest.mark.parametrize("zone", ["America/Lima", "Europe/Paris"])
@pytest.mark.parametrize("trained_with_zone", [True, False])
def test_a_stamp_is_the_same_row_with_and_without_its_zone(zone, trained_with_zone):
    plain, y = ledger()
    zoned = plain.assign(at=plain["at"].dt.tz_localize(zone))
    X, other = (zoned, plain) if trained_with_zone else (plain, zoned)
    model = with_history(label_delay="10min", outer_cv="auto").fit(X[:700], y[:700], time="at")
    expected = model.predict_proba(X[700:], history=(X, y))
    np.testing.assert_array_equal(model.predict_proba(X[700:], history=(other, y)), expected)
    assert model.ageing_["end"][2] == X["at"][699]


def test_padded_ids_are_the_same_as_numbers_and_case_counts_only_where_it_tells_ids_apart():
    X, y = ledger()
    X["card"] -= 1000
    padded = X.assign(card=X["card"].map("{:03d}".format))
    model = with_history().fit(padded[:700], y[:700], time="at")
    np.testing.assert_array_equal(model.predict_proba(X[700:720]), model.predict_proba(padded[700:720]))
    cased = X.assign(card=np.where(X["card"] < 12, "aB", "Ab") + (X["card"] % 12).astype(str))
    pd.testing.assert_frame_equal(training_columns(cased, y)[0], training_columns(X, y)[0])
