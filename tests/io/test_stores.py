"""Cloud stores: S3 on a real server on loopback, and Azure's addresses."""

import pickle
import uuid

import boto3
import pandas as pd
import pytest
from moto.server import ThreadedMotoServer
from s3fs import S3FileSystem

import rsbe
from rsbe import RsbeError
from rsbe.io.address import Input
from rsbe.io.paths import StoragePath
from rsbe.io.records import ReadOptions
from rsbe.io.results import Result, record_of
from tests.io.test_results import NO_INPUT, SCORES, write


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    no_file = str(tmp_path_factory.mktemp("aws") / "none")
    environment = {
        **dict.fromkeys(
            ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"], f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        ),
        **dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "dummy"),
        **dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], no_file),
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_DEFAULT_REGION": "us-east-1",
        "no_proxy": "127.0.0.1",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        S3FileSystem.clear_instance_cache()
        yield boto3.Session().client("s3")
        S3FileSystem.clear_instance_cache()
    server.stop()


class Bucket:
    """A bucket as another program sees it, past fsspec and its caches."""

    def __init__(self, client):
        self.client, self.name = client, uuid.uuid4().hex
        client.create_bucket(Bucket=self.name)

    def __truediv__(self, key):
        return f"s3://{self.name}/{key}"

    def put(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)

    def objects(self):
        return [each["Key"] for each in self.client.list_objects_v2(Bucket=self.name).get("Contents", [])]


@pytest.fixture
def bucket(client):
    return Bucket(client)


def texts(address):
    table = Input.find(address, ReadOptions(guarded=True)).open()
    return [text for batch in table.all_batches() for text in batch["text"].to_pylist()]


NEW = SCORES | {"text": ["new", "new"]}


@pytest.mark.parametrize(("name", "objects"), [("out", 3), ("out.csv", 2), ("deep/out.jsonl.gz", 2)])
def test_a_result_is_written_read_and_replaced(bucket, name, objects):
    write(bucket / name)
    assert texts(bucket / name) == SCORES["text"]
    with pytest.raises(RsbeError, match="--overwrite"):
        write(bucket / name, overwrite=False)
    write(bucket / name, NEW)
    assert (texts(bucket / name), record_of(bucket / name)["rows"]) == (NEW["text"], 2)
    assert len(bucket.objects()) == objects


def test_a_model_is_saved_replaced_and_used_to_score_and_append(bucket, command, detector, synthetic):
    detector.save(bucket / "model")
    detector.save(bucket / "model", overwrite=True)
    assert rsbe.load(bucket / "model").model_id == detector.model_id
    reviews = synthetic(5).assign(id=range(5))
    score = "score", "--input", bucket / "in/*.csv", "--output", bucket / "scores", "--append", "--id-column", "id"
    bucket.put("in/a.csv", reviews[:3].to_csv(index=False))
    assert "Wrote 3 rows" in command(*score, "--model", bucket / "model")
    bucket.put("in/b.csv", reviews[3:].to_csv(index=False))
    assert "Wrote 2 rows" in command(*score)
    scores = pd.read_parquet(bucket / "scores")
    assert (list(scores.text), set(scores.model_id)) == (list(reviews.text), {detector.model_id})
    command("report", "--input", bucket / "scores", "--output", bucket / "report.html")
    assert {key.split("/")[0] for key in bucket.objects()} == {"in", "model", "scores", "report.html"}


def test_training_keeps_its_checkpoint_and_model_there(bucket, command, synthetic, small_recipe):
    bucket.put("in.csv", synthetic(200).to_csv(index=False))
    command(
        "train", "--input", bucket / "in.csv", "--output", bucket / "model", "--config", small_recipe, "--epochs", 2
    )
    assert rsbe.load(bucket / "model").predict(list(synthetic(1).text)).status[0] == "ok"
    assert {key.split("/")[0] for key in bucket.objects()} == {"in.csv", "model"}


def test_parts_that_executors_wrote_are_seen_and_published(bucket):
    def as_hadoop_does(folder):
        assert not folder.parent.exists()
        key = folder.path.partition("/")[2]
        for name in ("", "split=training/", "split=training/part-0.parquet", "part-0.parquet", "_SUCCESS"):
            bucket.put(f"{key}/{name}", b"")
        assert [part.name for part in folder.parts()] == ["part-0.parquet"]
        bucket.put(f"{key}/part-1.parquet", b"")
        assert len(folder.parts()) == 2
        return {}

    for _ in range(2):
        Result(bucket / "out", NO_INPUT, overwrite=True).write_folder(["text"], as_hadoop_does)
        bucket.put("out/", b"")
    names = ["", "_SUCCESS", "_rsbe.json", "part-0.parquet", "part-1.parquet", "split=training/part-0.parquet"]
    assert bucket.objects() == [f"out/{name}" for name in names]


def test_a_refused_copy_loses_neither_result(bucket, monkeypatch):
    write(bucket / "out")
    copy = S3FileSystem._cp_file

    async def refuse_the_new_record(self, source, target, **options):
        if source.endswith("/parts/_rsbe.json"):
            raise PermissionError("Access Denied")
        await copy(self, source, target, **options)

    monkeypatch.setattr(S3FileSystem, "_cp_file", refuse_the_new_record)
    with pytest.raises(RsbeError, match="Access Denied") as raised:
        write(bucket / "out", NEW)
    assert texts(bucket / "out") == SCORES["text"]
    assert texts(str(raised.value).rpartition(" is kept at ")[2]) == NEW["text"]


@pytest.mark.parametrize("entry", ["part-new.parquet", "notes.txt"])
def test_the_earlier_result_comes_back_after_a_run_was_killed_while_copying(bucket, entry):
    write(bucket / ".out.earlier")
    bucket.put(f"out/{entry}", b"half")
    if entry == "notes.txt":
        with pytest.raises(RsbeError, match="did not write"):
            write(bucket / "out")
        assert "out/notes.txt" in bucket.objects()
    else:
        assert Result(bucket / "out", NO_INPUT, overwrite=False, append=True).appending
        assert texts(bucket / "out") == SCORES["text"]


def test_unusable_outputs_are_refused_and_no_bucket_is_made(bucket, client):
    for address, reason in [
        ("s3://mistyped/out", "bucket does not exist"),
        (bucket / "", "inside the bucket"),
        (bucket / "out[1]", r"without \*, \? and \["),
    ]:
        with pytest.raises(RsbeError, match=reason):
            write(address)
    assert "mistyped" not in [each["Name"] for each in client.list_buckets()["Buckets"]]
    assert bucket.objects() == []


def test_the_input_is_known_under_another_scheme(bucket):
    write(bucket / "out")
    with pytest.raises(RsbeError, match="part of the input"):
        Result((bucket / "out").replace("s3:", "s3a:"), Input.find(bucket / "out", ReadOptions()), overwrite=True)


@pytest.mark.parametrize("root", ["abfss://box@account.invalid", "abfs://box@account.invalid", "az://box"])
def test_an_azure_address_stays_as_it_was_given(root, monkeypatch):
    # Nothing here sends a request. The connection string keeps the client from looking for keys or a host.
    connection = "AccountName=account;AccountKey=ZHVtbXk=;BlobEndpoint=http://127.0.0.1:1/account"
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", connection)
    path = StoragePath.of(f"{root}/reviews/box/")
    assert (path.path, str(path)) == ("box/reviews/box", f"{root}/reviews/box")
    assert (path.parent / "scores").for_spark == f"{root}/reviews/scores"
    assert str(path.parent.parent) == str(StoragePath.of(root)) == root
    assert StoragePath.of(str(path)) == path == pickle.loads(pickle.dumps(path))
    assert path.parent.holds(path) and not path.holds(path.parent)
