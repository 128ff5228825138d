"""A real worker that knows one more job, which hangs at its first attempt so that a test can kill it."""

import time

from turnloom.cli import main

if __name__ == "__main__":
    from turnloom_core.foundation.startup import open_site

    open_site()
    from tests.jobs.declaring import job
    from turnloom_core.accounts.audit import record

    @job("test.stall_once")
    def stall_once(run):
        if run.job.attempt == 1:
            run.progress(1, 2, "stalling")
            time.sleep(600)
        with run.finishing():
            record(None, "finished", run.job)

    main(["worker"])
