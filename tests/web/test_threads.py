import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from docindex.errors import UnavailableError
from docindex.web.threads import MAX_THREADS, Threads


def test_work_that_hangs_is_given_up_and_what_waited_behind_it_is_never_begun():
    threads, database_is_back, begun = Threads(deadline_seconds=1), threading.Event(), []

    def hang():
        begun.append(True)
        database_is_back.wait()

    async def requests():
        errors = await asyncio.gather(*(threads.run(hang) for _ in range(3 * MAX_THREADS)), return_exceptions=True)
        database_is_back.set()
        return errors, await threads.run(lambda: "answer")

    with ThreadPoolExecutor(1) as own_thread:  # Playwright's loop may be running in this one.
        errors, answer = own_thread.submit(asyncio.run, requests()).result()
    assert {type(error) for error in errors} == {UnavailableError}
    assert (answer, len(begun)) == ("answer", MAX_THREADS)
