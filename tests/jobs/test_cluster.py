"""On a real local cluster, bound to loopback."""

import os
import signal
from contextlib import closing

import polars as pl
import pytest
from distributed import WorkerPlugin

from stagger_sym import StaggerError, StaggerWarning, learn_by_key
from stagger_sym._jobs import cluster, training
from stagger_sym._jobs.learn import Run
from stagger_sym._jobs.options import Options
from tests.jobs.sales import shops


@pytest.fixture(scope="module")
def client():
    with cluster.connected(2, None) as started:
        yield started


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Five parts, learned in three rounds."""
    for module in cluster, training:
        monkeypatch.setattr(module, "JOINED_CELLS", 4000)
    (tmp_path / "parts").mkdir()
    for number, part in enumerate(shops().iter_slices(300)):
        path = tmp_path / "parts" / f"part-{number}"
        part.write_parquet(path.with_suffix(".parquet")) if number % 2 else part.write_csv(path.with_suffix(".csv"))
    return tmp_path / "parts"


def outcome(path, target="sold", **options):
    """The saved models and the predictions, byte for byte."""
    save, predictions = path.parent / "m.json", path.parent / "p.csv"
    list(Run(Options(path, target, by="shop", time="day", save=save, predictions=predictions, **options)).steps())
    return save.read_bytes(), predictions.read_bytes()


def test_everything_listens_on_loopback_only(client):
    scheduler = client.cluster.scheduler
    hosts = {address.split("//")[1].split(":")[0] for address in (scheduler.address, *client.nthreads())}
    servers = client.run(
        lambda dask_worker: [one.getsockname()[0] for one in dask_worker.http_server._sockets.values()]
    )
    hosts |= {one.getsockname()[0] for one in scheduler.http_server._sockets.values()}.union(*servers.values())
    assert hosts == {"127.0.0.1"}


def test_a_folder_of_parts_gives_exactly_what_one_process_does(client, folder):
    assert outcome(folder, scheduler=client.scheduler.address) == outcome(folder)


def test_one_file_gives_exactly_what_one_process_does(client, tmp_path):
    shops().write_csv(tmp_path / "shops.csv")
    assert outcome(tmp_path / "shops.csv", scheduler=client.scheduler.address) == outcome(tmp_path / "shops.csv")


def test_a_frame_on_workers_started_for_it_and_their_warnings():
    frame = shops().drop("day").with_columns(id=pl.format("no. {}", pl.int_range(pl.len())))
    with pytest.warns(StaggerWarning, match="'id' holds ids"):
        together = learn_by_key(frame, "sold", "shop", workers=1)
    with pytest.warns(StaggerWarning):
        alone = learn_by_key(frame, "sold", "shop")
    assert [together._saved(key) for key in together] == [alone._saved(key) for key in alone]


def test_a_worker_killed_mid_run_loses_nothing_and_repeats_nothing(client, folder, tmp_path):
    mark = tmp_path / "killed"

    class KillAfterLearning(WorkerPlugin):
        """The first worker to finish its second group of keys dies before it hands that back."""

        groups = 0

        def transition(self, key, start, finish, **_):
            self.groups += key.startswith("_learn_keys") and (start, finish) == ("executing", "memory")
            if self.groups == 2 and not mark.exists():
                mark.touch()
                os.kill(os.getpid(), signal.SIGKILL)

    client.register_plugin(KillAfterLearning(), name="kill")
    survived = outcome(folder, scheduler=client.scheduler.address)
    client.unregister_worker_plugin("kill")
    assert mark.exists()
    assert survived == outcome(folder)


def test_a_bad_row_in_a_part_stops_after_the_rows_before_it(client, folder):
    with (folder / "part-2.csv").open("a") as part:
        part.write("small,red\n")
    run = Run(Options(folder, "sold", by="shop", time="day", scheduler=client.scheduler.address))
    with pytest.raises(StaggerError, match=r"part-2\.csv, line 302"), closing(run.steps()) as steps:
        list(steps)
    assert sum(model.rows for model in run.models.values()) == run.place.dealt_with == 900


def test_a_label_and_a_calendar_are_made_on_the_workers_too(client, folder):
    made = {"target": None, "label": "sold is yes", "calendar": True}
    assert outcome(folder, scheduler=client.scheduler.address, **made) == outcome(folder, **made)


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (ModuleNotFoundError("No module named 'numba'"), "lacks the module 'numba'; install the same stagger-sym"),
        (MemoryError("no room\nat all"), "failed with MemoryError: no room$"),
    ],
)
def test_a_worker_that_fails_is_told_of_in_one_line(client, monkeypatch, error, words):
    def fail(*_):
        raise error

    monkeypatch.setattr(cluster, "_learn_keys", fail)
    with pytest.raises(StaggerError, match=words):
        learn_by_key(shops(), "sold", "shop", scheduler=client.scheduler.address)


def test_a_worker_that_lacks_the_package_is_found_before_it_is_given_a_task(client, monkeypatch):
    monkeypatch.setattr(cluster, "__name__", "not_installed")
    with pytest.raises(StaggerError, match="lacks the module 'not_installed'"):
        learn_by_key(shops(), "sold", "shop", scheduler=client.scheduler.address)


def test_workers_and_a_scheduler_are_not_both_taken():
    with pytest.raises(StaggerError, match="not both"):
        learn_by_key(shops(), "sold", "shop", workers=1, scheduler="tcp://127.0.0.1:1")
