import subprocess
import sys

SCRIPT = """
import os, sys
import pytest, rsbe
from pyspark.sql import SparkSession

os.environ["PYSPARK_PYTHON"] = sys.executable
builder = SparkSession.builder.remote("local[2]").config("spark.connect.grpc.binding.address", "127.0.0.1")
spark = builder.config("spark.sql.ansi.enabled", "true").getOrCreate()
assert "connect" in type(spark).__module__

detector, texts = rsbe.load(), ["The room was very small and the bed was hard.", "", None]
expected = detector.predict(texts)
frame = spark.createDataFrame(list(enumerate(texts)), "id int, text string")
detector.register(spark, "fake_score")
for scored in (detector.transform(frame), frame.selectExpr("id", "fake_score(text) s").select("id", "s.*")):
    rows = sorted(scored.collect())
    assert [row.status for row in rows] == list(expected.status)
    assert rows[0].fake_probability == pytest.approx(expected.fake_probability[0], abs=1e-5)
print("agreed")
spark.stop()
"""


def test_transform_and_register_on_a_spark_connect_server(tmp_path):
    """In a process of its own, as one process cannot hold both kinds of session."""
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, cwd=tmp_path)
    assert "agreed" in run.stdout, run.stderr
