import os
import subprocess
import sys

KERNEL = """
from rsbe.compiled import compiled
from helper import FACTOR

@compiled
def scaled(x):
    return FACTOR * x

print(scaled(1), sum(scaled.stats.cache_hits.values()))
"""


def test_compiled_code_is_reused_until_a_file_beside_it_changes(tmp_path):
    def run(factor):
        (tmp_path / "helper.py").write_text(f"FACTOR = {factor}")
        path = os.pathsep.join(filter(None, sys.path))
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": path}
        return subprocess.check_output([sys.executable, tmp_path / "kernel.py"], text=True, env=environment).split()

    (tmp_path / "kernel.py").write_text(KERNEL)
    assert [run(2), run(2), run(3)] == [["2", "0"], ["2", "1"], ["3", "0"]]
