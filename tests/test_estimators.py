import pickle

import numpy as np
import pytest
from helpers import houses
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from specnet import SpecnetClassifier, SpecnetRegressor, SpecnetWarning

QUICK = {"hidden_layers": (), "epochs": 20, "learning_rate": 0.1}
FRAME = houses().assign(
    area=lambda f: f.area.mask(f.index % 40 == 0), town=lambda f: f.town.mask(f.index % 30 == 0)
)
X = FRAME[["area", "rooms", "town", "listed"]]


@parametrize_with_checks([SpecnetRegressor(**QUICK), SpecnetClassifier(**QUICK)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_pipeline_is_searched_on_a_frame_with_text_and_gaps():
    pipeline = make_pipeline(FunctionTransformer(), SpecnetRegressor(**QUICK))
    search = GridSearchCV(
        pipeline, {"specnetregressor__learning_rate": np.array([1e-5, 0.05])}, cv=2
    ).fit(X, FRAME.price)
    assert (search.best_params_["specnetregressor__learning_rate"], search.best_score_ > 0.8) == (
        0.05,
        True,
    )


def test_auto_is_cross_validated_and_pickled():
    classifier = SpecnetClassifier(preset="fast")
    assert cross_val_score(classifier, X, FRAME.sold, cv=2, scoring="roc_auc").mean() > 0.8
    copy = pickle.loads(pickle.dumps(classifier.fit(X, FRAME.sold)))
    assert list(copy.predict(X)) == list(classifier.predict(X))
    assert set(copy.predict(X)) == {"yes", "no"}


def test_auto_rounds_a_row_alone_as_it_does_among_others():
    regressor = SpecnetRegressor(preset="fast", epochs=2).fit(X, FRAME.price)
    alone = [regressor.predict(X[at : at + 1])[0] for at in range(20)]
    assert alone == pytest.approx(regressor.predict(X)[:20], rel=1e-9)


def test_a_spec_says_the_rest():
    regressor = SpecnetRegressor(**QUICK, spec={"columns": {"area": {"role": "ignore"}}})
    assert regressor.fit(X, FRAME.price).score(X, FRAME.price) < 0.3
    with pytest.raises(ValueError, match="feature names"):
        regressor.predict(X.rename(columns={"rooms": "beds"}))


@pytest.mark.parametrize("labels", [[1, 2, 3], ["b", "c", "a"]])
def test_class_weights_name_the_users_own_labels(labels):
    spec = {"train": {"class_weight": {str(labels[0]): 50}}}
    classifier = SpecnetClassifier(**QUICK, spec=spec).fit(X[["rooms"]], np.resize(labels, 200))
    assert set(classifier.predict(X[["rooms"]])) == {labels[0]}


def test_the_specs_target_is_no_feature_and_unseen_levels_get_a_notice():
    frame = FRAME[["town", "price"]]
    spec = {"columns": {"price": {"role": "target"}}}
    regressor = SpecnetRegressor(**QUICK, spec=spec).fit(frame, frame.price)
    assert (regressor.score(frame, frame.price) < 0.3, regressor.diagnostics_) == (True, [])
    with pytest.warns(SpecnetWarning, match="a level that training never saw"):
        regressor.predict(frame.assign(town="Derry"))
