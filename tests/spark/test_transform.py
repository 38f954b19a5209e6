import numpy as np
import pytest
from pyspark.sql import functions as F

import rsbe


def test_transform_equals_predict_on_any_partitioning(spark, detector, synthetic):
    texts = [*synthetic(60).text, None, " ", "👍"]
    frame = spark.createDataFrame(list(enumerate(texts)), "`row.id` int, `Review.Text` string").repartition(5)
    scored = detector.transform(frame).toPandas().sort_values("row.id")
    expected = detector.predict(texts)
    assert list(scored) == ["row.id", "Review.Text", *expected]
    assert list(scored.status) == list(expected.status)
    np.testing.assert_allclose(
        scored.fake_probability, expected.fake_probability.to_numpy(float, na_value=np.nan), atol=1e-5
    )
    assert detector.transform(frame).where("fake_probability is null and flagged is null").count() == 3


def test_a_filter_does_not_score_twice_and_the_udf_sees_only_the_text(spark, detector, capsys):
    frame = spark.range(3).select("id", F.concat(F.lit("review "), "id").alias("text"))
    detector.transform(frame).where("flagged and fake_probability > 0.9").explain()
    [line] = [line for line in capsys.readouterr().out.splitlines() if "ArrowEvalPython" in line]
    assert line.count("score(") == 1


def test_two_models_side_by_side_and_in_sql(spark, detector, synthetic):
    table = synthetic(4)
    once = detector.transform(spark.createDataFrame(table))
    with pytest.raises(rsbe.RsbeError, match="prefix="):
        rsbe.load().transform(once)
    rsbe.load().transform(once, prefix="starter_").createOrReplaceTempView("both")
    detector.register(spark, "fake_score")
    rows = spark.sql("select *, fake_score(text).fake_probability as again from both").collect()
    assert [row.again for row in rows] == pytest.approx([row.fake_probability for row in rows])
    assert {(row.model_id, row.starter_model_id) for row in rows} == {(detector.model_id, rsbe.load().model_id)}


def test_a_worker_loads_a_model_once_and_keeps_to_its_cpus(spark, model_folder):
    from rsbe.model.folder import Model
    from rsbe.spark import udf

    model = Model.load(model_folder)

    @F.udf("string")
    def worker_state(_):
        import os

        import torch

        return f"{os.getpid()} {id(udf._worker_scorer(model))} {torch.get_num_threads()}"

    states = {tuple(row[0].split()) for row in spark.range(8, numPartitions=8).select(worker_state("id")).collect()}
    assert len(states) == len({pid for pid, _, _ in states}) < 8
    assert {threads for _, _, threads in states} == {"1"}


def test_a_stream(spark, detector, synthetic, tmp_path):
    table = synthetic(10)
    table.to_parquet(tmp_path / "first.parquet")
    stream = detector.transform(spark.readStream.schema("text string, label string").parquet(str(tmp_path)))
    stream.writeStream.format("memory").queryName("streamed").trigger(availableNow=True).start().awaitTermination()
    found = [row.fake_probability for row in spark.table("streamed").collect()]
    assert found == pytest.approx(list(detector.predict(table.text).fake_probability), abs=1e-5)


def test_training_on_a_spark_dataframe(spark, synthetic, small):
    table, settings = synthetic(100), small | {"epochs": 1}
    assert rsbe.train(spark.createDataFrame(table), **settings).model_id == rsbe.train(table, **settings).model_id
