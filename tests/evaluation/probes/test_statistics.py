import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity

from bioblind._evaluation.probes import tasks
from bioblind._evaluation.probes.coverage import standardised
from bioblind._evaluation.probes.key import Key
from bioblind._evaluation.probes.models import PROBES
from bioblind._evaluation.probes.resampling import Resamples, auroc_by_row, intervals, weighted_auroc
from bioblind._evaluation.probes.results import Bench
from bioblind.builders import get_dataset
from tests.support import probe_key

RIDGE = PROBES["ridge"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_aurocs_by_row_match_scikit_learn_with_ties_and_exclusions(rng):
    scores, kind = rng.integers(4, size=(20, 40)).astype(float), rng.integers(3, size=(20, 40))
    kind[0], kind[1] = 0, 1
    found = auroc_by_row(scores, csr_array(kind == 1), csr_array(kind > 0))
    expected = [roc_auc_score(k[k < 2], s[k < 2]) for k, s in zip(kind[2:], scores[2:], strict=True)]
    assert found.tolist() == pytest.approx([np.nan, np.nan, *expected], nan_ok=True)


def test_weighted_aurocs_match_scikit_learn_on_each_resample(rng):
    scores, positive = rng.integers(5, size=60).astype(float), rng.random(60) < 0.3
    counts = rng.poisson(1, (60, 10))
    expected = [roc_auc_score(positive.repeat(times), scores.repeat(times)) for times in counts.T]
    assert weighted_auroc(scores, positive, counts.astype(np.float32)) == pytest.approx(expected)


def test_t1_is_scikit_learns_ridge_out_of_fold(probes, rng):
    key = probe_key(probes)
    features, folds = rng.normal(size=(key.size, 6)), key.values("t1_fold")
    labels = np.array([[term in own for term in key.distinct("t1_terms")] for own in key.rows["t1_terms"].to_list()])
    for gene, found in enumerate(tasks.go_terms(features, key, RIDGE)):
        seen = folds != folds[gene]
        scores = Ridge(alpha=seen.sum()).fit(features[seen], labels[seen]).predict(features[[gene]])[0]
        assert found == pytest.approx(roc_auc_score(labels[gene], scores)) if labels[gene].any() else np.isnan(found)


def test_the_logistic_probe_reaches_scikit_learns_loss_on_common_and_separable_targets(rng):
    features = standardised(rng.normal(size=(600, 40)) @ rng.normal(size=(40, 40))) + 1
    truth = rng.random((600, 5)) < expit(features[:, :5] * [0, 1, 3, 1, 1] - [0, 1, 3, 5, 6])
    logits = PROBES["logistic"].fit(features, csr_array(truth.astype(float)))

    def loss(predict, wanted):
        weights = predict(np.eye(40)) - predict(np.zeros((1, 40)))
        return (np.logaddexp(0, predict(features)) - wanted * predict(features)).sum() + weights @ weights / 2

    for at, wanted in enumerate(truth.T):
        reference = LogisticRegression(tol=1e-8, max_iter=10_000).fit(features, wanted).decision_function
        found = loss(lambda vectors, at=at: logits(vectors)[:, at], wanted)
        assert found == pytest.approx(loss(reference, wanted), rel=0.01)


@pytest.mark.parametrize("probe", PROBES)
def test_a_target_of_one_class_and_a_constant_embedding_give_finite_scores(rng, probe):
    targets = csr_array(np.array([[0, 1, gene % 2] for gene in range(20)], float))
    for features in (rng.normal(size=(20, 3)), np.zeros((20, 1))):
        never, always, half = PROBES[probe].fit(features, targets)(features).mean(axis=0)
        assert -np.inf < never < half < always < np.inf


def test_only_the_mlp_learns_what_is_not_linear(rng):
    features = rng.normal(size=(1000, 2))
    truth = features[:, 0] * features[:, 1] > 0
    targets = csr_array(truth[:500, None].astype(float))
    areas = {n: roc_auc_score(truth[500:], p.fit(features[:500], targets)(features[500:])) for n, p in PROBES.items()}
    assert areas["mlp"] > 0.95
    assert max(areas["ridge"], areas["logistic"]) < 0.6


def test_t4_is_the_auroc_of_cosines_among_screened_genes(probes, rng):
    key = probe_key(probes)
    features, screened = rng.normal(size=(key.size, 6)), key.rows["t4_partners"].is_not_null().to_numpy()
    found, cosines = tasks.partners(features, key), cosine_similarity(features)
    assert np.isnan(found[~screened]).all()
    for gene in np.flatnonzero(screened).tolist():
        others = screened & (np.arange(key.size) != gene)
        truth = np.isin(key.values("source_id"), key.rows["t4_partners"][gene].to_list())
        assert found[gene] == pytest.approx(roc_auc_score(truth[others], cosines[gene, others]))


def planted(rng, genes=440):
    """A key, and an embedding that holds all of it: modules of eleven genes share their targets."""
    module = np.arange(genes) // 11
    terms = [[f"T{number // 8}"] for number in module]
    key = pl.DataFrame(
        {
            "source_id": map(str, range(genes)),
            "group": map(str, module),
            "articles": np.arange(genes) % 20,
            "t1_fold": rng.integers(5, size=genes),
            "t1_terms": terms,
            "t2_fold": module // 2 % 5,
            "t2_essential": module % 2 == 0,
            "t2_cytosol": np.arange(genes) < 4,
            "t4_partners": [
                [str(g) for g in np.flatnonzero(module == module[own]) if g != own] for own in range(genes)
            ],
        }
    )
    features = np.column_stack([np.eye(40)[module], np.eye(5)[module // 8], module % 2])
    return Key(key, get_dataset("gene-probes").task.probe), standardised(features + rng.normal(0, 0.01, features.shape))


@pytest.mark.parametrize("probe", PROBES)
def test_a_planted_embedding_scores_near_100(rng, probe):
    key, features = planted(rng)
    for figures in Bench(key, PROBES[probe], Resamples(key)).score(features, with_t3=False).strata.values():
        assert min(figures["skill"].values()) > 95
        assert figures["index"] == pytest.approx(np.mean([figures["skill"][task] for task in ("t1", "t2", "t4")]))
        assert list(figures["t2_endpoints"]) == ["essential"]  # the other has under five positives


def test_knowing_only_the_family_scores_chance_on_t2(rng):
    key, features = planted(rng)
    figures = Bench(key, RIDGE, Resamples(key)).score(features[:, :40].round(), with_t3=False).strata["all"]
    assert figures["t1"] > 0.99
    assert abs(figures["t2"] - 0.5) < 0.15


def test_the_intervals_have_the_textbook_width(rng):
    key, _ = planted(rng)
    values = rng.normal(size=40).repeat(11)
    found = intervals(Resamples(key).mean(values, key.strata["all"]))
    for kind, units in {"ci95": 440, "family_ci95": 40}.items():
        assert np.diff(found[kind])[0] == pytest.approx(2 * 1.96 * values.std() / units**0.5, rel=0.12)
