"""Which gallery items are relevant to which queries."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from cmtx.core.errors import CmtxError
from cmtx.core.labels import Labels
from cmtx.core.memory import require_memory
from cmtx.core.sharing import shared

_MOST_TABLE_BITS = 2**27


@dataclass(frozen=True, eq=False)
class SharedClasses:
    """Query i has the classes `classes[starts[i]:starts[i + 1]]`; `members` has their items."""

    starts: np.ndarray
    classes: np.ndarray
    members: np.ndarray

    def bits(self, queries: slice) -> np.ndarray:
        """A row for each query, with a bit for each gallery item, the lowest bit first."""
        return _unions(self.starts[queries.start : queries.stop + 1], self.classes, self.members)


@dataclass(frozen=True, eq=False)
class EqualCodes:
    """One class an item, with no table, however many classes there are."""

    query_codes: np.ndarray
    gallery_codes: np.ndarray

    def bits(self, queries: slice) -> np.ndarray:
        return _packed(self.query_codes[queries, None] == self.gallery_codes)


Relevance = SharedClasses | EqualCodes


def are_relevant(relevance: Relevance, query: int, items: np.ndarray) -> np.ndarray:
    return np.unpackbits(relevance.bits(slice(query, query + 1)), bitorder="little")[items] > 0


@shared
def sharing_a_label(queries: Labels, gallery: Labels) -> Relevance:
    if queries.names != gallery.names:
        raise CmtxError(
            f"The queries' {len(queries.names)} classes are not the gallery's {len(gallery.names)}."
        )
    table_size = len(gallery) * len(gallery.names)
    if queries.codes is not None and gallery.codes is not None and table_size > _MOST_TABLE_BITS:
        return EqualCodes(queries.codes.astype(np.int32), gallery.codes.astype(np.int32))
    require_memory(table_size, "The table of gallery labels", "Use fewer classes.")
    members = _packed(gallery.matrix.T.toarray(order="C"))
    return SharedClasses(queries.matrix.indptr, queries.matrix.indices, members)


@shared
def own_pair(n_items: int) -> Relevance:
    """Without labels, gallery item i alone is relevant to query i."""
    codes = np.arange(n_items, dtype=np.int32)
    return EqualCodes(codes, codes)


@njit(cache=True)
def _unions(starts: np.ndarray, classes: np.ndarray, members: np.ndarray) -> np.ndarray:
    found = np.zeros((len(starts) - 1, members.shape[1]), np.uint8)
    for query in range(len(found)):
        for place in range(starts[query], starts[query + 1]):
            row, added = found[query], members[classes[place]]
            for byte in range(len(row)):
                row[byte] |= added[byte]
    return found


def _packed(flags: np.ndarray) -> np.ndarray:
    return np.packbits(flags, axis=1, bitorder="little")
