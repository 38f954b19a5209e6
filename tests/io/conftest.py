import pytest

from rsbe.io.address import Input
from rsbe.io.batches import MALFORMED
from rsbe.io.records import ReadOptions


@pytest.fixture
def read(tmp_path):
    """Writes files, and gives the rows that are read from them, without their nulls."""

    def rows(files, address=None, format=None, **options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        table = Input.find(str(tmp_path / (address or "")), ReadOptions(**options), format).open()
        found = [row for batch in table.all_batches() for row in batch.to_pylist()]
        assert len(found) == table.layout.rows
        kept = [*table.layout.schema.names, MALFORMED]
        return [{name: row[name] for name in kept if row[name] is not None} for row in found]

    return rows
