"""Cut-offs, segments and confused pairs, against counts made by hand."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from specnet.columns.registry import type_named
from specnet.evaluation.cutoffs import cutoffs
from specnet.evaluation.findings import category_findings
from specnet.evaluation.metrics import Predictions
from specnet.evaluation.segments import segment_scores, segmentation
from specnet.records.plan import Feature, Target
from specnet.reports.prose import weakest_segment

PRICE = Target(name="y", type="number", encoding="none", metrics=(), followed={})


def segments(errors, groups=None, **columns):
    """Columns of integers are categories."""
    cut = []
    for name, values in columns.items():
        kind = "category" if values.dtype.kind == "i" else "number"
        feature = Feature(
            name=name, type=kind, encoding="", levels=tuple("abcdef"), missing="", had_gaps=False
        )
        cut.append(segmentation(feature, type_named(kind), values.astype(float)))
    predictions = Predictions(PRICE, np.zeros(len(errors)), errors[:, None])
    return segment_scores(predictions, cut, groups)


def test_cutoffs_count_what_is_caught_missed_and_wrongly_flagged():
    chances = np.array([0.95, 0.62, 0.5, 0.35, 0.31, 0.02])
    found = cutoffs(np.array([1, 0, 1, 1, 0, 0], bool), chances, 0.33)
    assert [tuple(dict(one).values()) for one in found] == [
        (0.1, 3, 0, 2),
        (0.33, 3, 0, 1),
        (0.4, 2, 1, 1),
        (0.6, 1, 2, 1),
        (0.7, 1, 2, 0),
    ]


def test_a_rare_label_gets_cutoffs_near_its_own_share():
    chances = np.geomspace(1e-4, 0.2, 1000)
    assert cutoffs(chances > 0.197, chances, 0.5)[0].threshold == 0.0005


def test_a_runs_cutoffs_come_from_its_validation_rows(run):
    [used] = [one for one in run.findings.verdicts[1].category.cutoffs if one.threshold == 0.5]
    right = 1 - (used.missed + used.false_alarms) / run.findings.data.parts.validation
    assert right == pytest.approx(run.metrics["validation"]["sold"]["accuracy"])
    assert f"| 0.5 (in use) | {used.caught} |" in Path(run.report("markdown")).read_text()


def test_confused_pairs_count_both_ways():
    target = PRICE.model_copy(update={"levels": tuple("abcd")})
    true, chosen = np.array([0, 0, 1, 1, 1, 2, 3, 3, 3]), np.array([0, 1, 0, 0, 1, 3, 3, 2, 0])
    predictions = Predictions(target, true.astype(float), np.eye(4)[chosen])
    found = category_findings(predictions, np.ones(4, int), []).confused
    assert [tuple(dict(one).values()) for one in found] == [
        ("b", "a", 2, 1),
        ("c", "d", 1, 1),
        ("d", "a", 1, 0),
    ]


def test_segments_match_a_group_by_and_the_weak_one_is_named(run):
    random = np.random.default_rng(0)
    town, size = random.integers(3, size=600), random.permutation(600) + 1.0
    town[:4], size[:30] = 5, np.nan
    errors = random.normal(size=600) * np.where(town == 1, 3, 1)
    found = segments(errors, size=size, town=town)
    by_town = pd.Series(errors**2).groupby(town).mean() ** 0.5
    towns = [one for one in found if one.column == "town"]
    assert [one.score for one in towns[:3]] == pytest.approx(by_town[:3].tolist())
    assert (towns[3].name, towns[3].rows, towns[3].score) == ("(others)", 4, None)
    assert towns[1].low < 3 < towns[1].high
    assert [one.name for one in found if one.is_weak] == ["b"]
    assert found[0].rows == np.sum(size <= float(found[0].name.removeprefix("up to ")))
    assert (found[4].name, found[4].rows) == ("(missing value)", 30)
    verdict = run.findings.verdicts[0].model_copy(update={"segments": found})
    assert weakest_segment(verdict).startswith('The weakest segment is where "town" is b.')


@pytest.mark.parametrize("rows_a_group", [1, 10])
def test_noise_is_seldom_called_a_weakness(rows_a_group):
    alarms, groups = 0, np.repeat(np.arange(200), rows_a_group)
    for seed in range(40):
        random = np.random.default_rng(seed)
        columns = {f"x{n}": random.integers(4, size=200)[groups] for n in range(10)}
        found = segments(random.normal(size=200)[groups], groups, **columns)
        alarms += any(one.is_weak for one in found)
    assert alarms <= 3
