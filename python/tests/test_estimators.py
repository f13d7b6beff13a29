"""The estimators, in scikit-learn itself."""

import pickle

import numpy
import pandas
import pytest
from conftest import DEVOICING, LABELLED, SPANISH, TRACES, pairs, strings
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import fsinfer

WORDS, LABELS = map(list, zip(*LABELLED, strict=True))
FOLDS = KFold(3, shuffle=True, random_state=0)


def test_a_clone_has_the_options_and_no_model() -> None:
    fitted = fsinfer.Classifier("beam", width=2).fit(WORDS, LABELS)
    assert is_classifier(fitted) and pickle.loads(pickle.dumps(fitted)).score(WORDS, LABELS) == 1
    copy = clone(fitted)
    assert copy.get_params() == {"method": "beam", "width": 2}
    with pytest.raises(fsinfer.NotFittedError):
        copy.predict(WORDS)
    with pytest.raises(fsinfer.UsageError, match="did you mean width"):
        copy.set_params(widht=3)


def test_a_grid_search_prefers_the_method_that_generalises() -> None:
    grid = [{"method": ["pta", "edsm"]}, {"method": ["beam"], "width": numpy.array([1, 2])}]
    search = GridSearchCV(fsinfer.Classifier(), grid, cv=FOLDS, scoring="f1", error_score="raise")
    search.fit(numpy.array(WORDS), LABELS)
    assert (search.best_params_, search.best_score_) == ({"method": "edsm"}, 1)


def test_labels_keep_their_type() -> None:
    counts = [word.count("a") % 3 for word in WORDS]
    predicted = cross_val_predict(fsinfer.Classifier("edsm"), WORDS, counts, cv=FOLDS)
    assert predicted.tolist() == counts
    names = ["third" if label else "other" for label in LABELS]
    frame = pandas.DataFrame({"word": WORDS})
    assert fsinfer.Classifier("rpni").fit(frame, names).predict(["aaab", "c"]).tolist() == [
        "third",
        "other",
    ]


def test_a_transducer_in_cross_validation_and_a_pipeline() -> None:
    words, phones = zip(*pairs(SPANISH), strict=True)
    scores = cross_val_score(
        fsinfer.Transducer("pair-ngram"), words, phones, cv=FOLDS, error_score="raise"
    )
    assert min(scores) > 0.5
    lower = FunctionTransformer(lambda words: [word.lower() for word in words])
    pipeline = make_pipeline(lower, fsinfer.Transducer("ostia")).fit(*zip(*DEVOICING, strict=True))
    assert pipeline.predict(["DADDAD"]).tolist() == ["daddat"]


def test_a_table_of_two_columns_holds_features() -> None:
    lemmas = strings("abc", 3)[1:]
    table = pandas.DataFrame([(lemma, tag) for lemma in lemmas for tag in ("N;PL", "N;SG")])
    forms = [lemma + ending for lemma in lemmas for ending in ("s", "")]
    inflector = fsinfer.Transducer().fit(table, forms)
    assert inflector.predict([("abca", "N;PL")]).tolist() == ["abcas"]
    assert inflector.score(table, forms) == 1


def test_a_sequence_model_flags_anomalies() -> None:
    model = fsinfer.SequenceModel("alergia").fit(TRACES)
    assert model.predict([["open", "close"], ["close", "open"]]).tolist() == [1, -1]
    assert all(-3 < score < 0 for score in cross_val_score(model, TRACES, cv=FOLDS))
