"""JGRMSL's Table II grid beside the paper's equations, refitted at each point."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import linalg
from sklearn.decomposition import PCA
from sklearn.neighbors import kneighbors_graph

from benchmarks.harness import Outcome, Work, measure, race
from benchmarks.inputs import planned, training_items
from benchmarks.validation import folds_of, two_way_map, validated_grid

# Coprime with the grid's sides, so the sample has every value of every setting.
_EVERY = 11


def jgrmsl_grid() -> Outcome:
    ours = measure(_cmtx)
    field = {"cmtx": replace(ours, answer=ours.answer[::_EVERY]), "Literal": measure(_literal)}
    outcome = race("JGRMSL's Table II grid: 288 points, 3 folds, one split", field, 1e-3)
    outcome.at_least("Faster than the literal", field["Literal"].seconds / ours.seconds, 20)
    return outcome


def _cmtx() -> Work:
    plan = planned("table2")
    return validated_grid(plan.sections[0].recipes[-1], training_items(plan))


def _literal() -> Work:
    plan = planned("table2")
    points, train = plan.sections[0].recipes[-1].points, training_items(plan)
    views, codes = [view.astype(float) for view in train.views.values()], train.labels.codes
    folds = folds_of(codes)

    def validated(point: dict[str, Any]) -> float:
        return np.mean([_refit_and_score(point, views, codes, *fold) for fold in folds])

    sample = points[::_EVERY]
    return Work(
        lambda: np.array([validated(point) for point in sample]),
        lambda: validated(points[0]),
        repeats=2,
        share=len(sample) / len(points),
    )


def _refit_and_score(
    point: dict[str, Any],
    views: list[np.ndarray],
    codes: np.ndarray,
    fitting: np.ndarray,
    held_out: np.ndarray,
) -> float:
    # Both views' rows sum to 1, so each has one null direction to drop.
    sizes = [point["image.pca"] or views[0].shape[1] - 1, views[1].shape[1] - 1]
    columns = [point["image.pca"] or views[0].shape[1], views[1].shape[1]]
    reducers = [
        PCA(size, svd_solver="covariance_eigh").fit(view[fitting])
        for size, view in zip(sizes, views, strict=True)
    ]
    parts = [each.transform(view[fitting]) for each, view in zip(reducers, views, strict=True)]
    x, labels = linalg.block_diag(*parts), codes[fitting]

    same = (labels[:, None] == labels).astype(float)
    near = [kneighbors_graph(part, 5).toarray() for part in parts]
    image_graph, text_graph = (np.maximum(each, each.T) for each in near)
    graph = np.block([[image_graph, same], [same, point["text.locality"] * text_graph]])
    laplacian = np.diag(graph.sum(axis=1)) - graph
    averaging = np.tile(same / (2 * same.sum(axis=1)), (2, 2))
    between = x.T @ (averaging - 1 / len(x)) @ x
    right = x.T @ (np.eye(len(x)) - averaging + laplacian) @ x
    for block, count in zip(np.split(np.arange(sum(sizes)), sizes[:1]), columns, strict=True):
        right[block, block] += point["ridge"] * right[block, block].sum() / count

    values, vectors = linalg.eigh(between, right)
    top = slice(-point["dim"], None)
    weights = np.split(vectors[:, top] * values[top] ** point["power"], sizes[:1])
    projected = [
        reducer.transform(view[held_out]) @ each
        for reducer, view, each in zip(reducers, views, weights, strict=True)
    ]
    return two_way_map(projected, codes[held_out, None] == codes[held_out])
