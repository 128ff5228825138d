import errno
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.db import Error as DatabaseError
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from corpora.arrays.files import atomic_write
from corpora.storage import folders
from tests.jobs.declaring import job
from turnloom_core.foundation import files, outages
from turnloom_core.jobs import queue
from turnloom_core.jobs.models import Job
from turnloom_core.jobs.running import run_next


@job("test.write")
def write(run, path):
    with atomic_write(path) as draft:
        draft.write_text("words")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_job_waits_out_a_full_disk_however_long_it_lasts(db, tmp_path):
    queue.enqueue(write, path="/dev/full")
    for _ in range(2 * queue.MAX_FAILURES):
        assert run_next("heavy")
        assert (Job.objects.get().state, Job.objects.get().error) == ("queued", outages.DISK_FULL)
        Job.objects.update(run_after=timezone.now())
    Job.objects.update(arguments={"path": str(tmp_path / "file")})
    run_next("heavy")
    assert (Job.objects.get().state, Job.objects.get().error) == ("done", "")


def error_from(*statements):
    with pytest.raises(DatabaseError) as raised, transaction.atomic(), connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
    return raised.value


def test_a_faulty_query_is_no_outage(db):
    assert outages.describe_outage(error_from("SELECT nothing FROM nowhere")) is None


@pytest.mark.skipif(connection.vendor != "sqlite", reason="SQLite's own limit")
def test_a_database_that_cannot_grow_is_a_full_disk(transactional_db):
    error = error_from("PRAGMA max_page_count = 1", "CREATE TABLE big AS SELECT zeroblob(50000000)")
    connection.close()
    assert outages.describe_outage(error) == outages.DISK_FULL


def test_pages_and_the_api_ask_for_patience_in_an_outage(researcher, client_for, api_for):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    browser, api = client_for(researcher), api_for(researcher)
    with connection.execute_wrapper(full):
        page, answer = browser.get("/studies/"), api.get("/api/v1/studies")
    assert page.status_code == answer.status_code == 503
    assert "reload it" in page.text and answer.json() == {"detail": outages.DISK_FULL}


def test_files_are_kept_if_their_row_may_have_been_committed(tmp_path):
    (tmp_path / "index").write_text("words")
    with pytest.raises(OperationalError), folders.stored(tmp_path) as folder:
        raise OperationalError("server closed the connection unexpectedly")
    assert default_storage.exists(f"{folder}/index")


def test_a_download_comes_in_pieces_with_its_length(db, tmp_path):
    content = bytes(range(256)) * 1000
    (tmp_path / "file").write_bytes(content)
    files.store_file("some/file", tmp_path / "file")
    response = files.download("some/file", "file.zip")
    pieces = list(response.streaming_content)
    response.file_to_stream.close()
    assert len(pieces) > 1 and b"".join(pieces) == content
    assert int(response["Content-Length"]) == len(content)
