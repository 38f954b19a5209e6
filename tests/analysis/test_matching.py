import numpy as np
import polars as pl
import pytest

from rsbe.analysis.fingerprints import HASHES
from rsbe.analysis.matching import BANDS, to_buckets, to_candidates


@pytest.mark.parametrize("parts", [1, 5, BANDS, 3 * BANDS + 1])
def test_any_number_of_parts_pairs_each_id_with_the_least_that_shares_a_band(parts):
    rng = np.random.default_rng(0)
    signatures, ids = rng.integers(40, size=(300, HASHES), dtype=np.uint16), rng.permutation(300) - 150
    bands = signatures.view(np.uint32).T[:BANDS]
    expected = {(own, ids[band == key].min()) for band in bands for own, key in zip(ids, band, strict=True)}
    table = pl.DataFrame({"text_id": ids, "signature": [row.tobytes() for row in signatures]})
    found = to_candidates(pl.concat(to_buckets(batch, parts) for batch in table.iter_slices(70)))
    assert sorted(found.rows()) == sorted((own, least) for own, least in expected if own != least)
