"""cudalog report: what must hold for every job. CUDALOG_TEST_SEEDS sets how many are made up."""

import os
import random
from pathlib import Path

from harness import report, test
from made_up_jobs import job_of

SEEDS = range(int(os.environ.get("CUDALOG_TEST_SEEDS", "60")))


def saved_jobs():
    for seed in SEEDS:
        job = job_of(seed)
        for name, text in job.files.items():
            Path(name).write_text(text)
        if job.files:
            yield seed, job


def failed_ranks(result):
    lists = ("failed_ranks", "failed_without_cuda_error")
    return {rank for run in result["runs"] for key in lists for rank in run[key]}


@test("none")
def the_order_of_the_files_changes_nothing():
    for seed, job in saved_jobs():
        names = list(job.files)
        expected = report(*names)
        assert report(*reversed(names)) == expected, seed
        for _ in range(2):
            random.Random(seed).shuffle(names)
            assert report(*names) == expected, (seed, names)


@test("none")
def adding_a_file_never_removes_a_failed_rank():
    """A rank that turns out to have survived its error stays among `failed_ranks` too."""
    for seed, job in saved_jobs():
        names = random.Random(seed).sample(list(job.files), min(len(job.files), 8))
        failed = set()
        for count in range(1, len(names) + 1):
            before, failed = failed, failed_ranks(report(*names[:count]))
            assert before <= failed, (seed, names[:count])


@test("none")
def however_it_was_logged_each_failure_counts_once():
    """Messages in text have no numbers, so alone they cannot show that a container restarted."""
    for seed, job in saved_jobs():
        ours = [name for name in job.files if not name.startswith("output")]
        if not all(name.startswith("messages") for name in ours):
            result = report(*ours)
            counts = (result["errors"], result["follow_ons"])
            assert counts == (job.errors(), job.follow_ons()), seed


@test("none")
def only_a_process_that_exited_with_0_survived():
    checked = 0
    for seed, job in saved_jobs():
        survivors = {life.rank for life in job.lives if life.failures and life.status == 0}
        for run in report(*job.files)["runs"]:
            for cause in run["causes"]:
                if cause.get("survived"):
                    assert set(cause["ranks"]) <= survivors, seed
                    checked += 1
    assert checked != 0
