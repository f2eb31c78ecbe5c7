"""The server outlives changes to its index, and outages of its database."""

import os
from concurrent.futures import ThreadPoolExecutor, wait
from select import select

import psutil
import psycopg
from playwright.sync_api import expect

from docindex import Document, Index
from tests.servers import PATIENCE_SECONDS, Postgres
from tests.web.site import serving


def test_commits_by_another_process_show_on_the_next_request(index, location):
    def found(word):
        return [hit["id"] for hit in site.api("query", q=word, n=100)]

    with serving(location) as site:
        assert "The index is empty" in site.get("/").text
        assert "No themes yet" in site.get("/themes").text

        index.add(Document(f"{kind}{n}", f"{kind} {kind}s number{n}") for kind in ("owl", "fig") for n in range(3))
        assert found("owl") == ["owl0", "owl1", "owl2"]
        index.add([Document("owl0", "fig jam", fields={"ripe": True})])
        index.remove(["owl1"])
        assert found("owl") == ["owl2"]
        assert "ripe" in site.get("/").text

        index.cluster_fit(k=2, name="kinds")
        assert "2 themes in 5 documents" in site.get("/themes").text
        index.cluster_rename(0, "Orchard", name="kinds")
        index.remove(["fig1"])
        assert "Orchard" in site.get("/?q=fig").text
        themes = site.get("/themes").text
        assert "Orchard" in themes
        assert "fig1" not in themes

        with ThreadPoolExecutor(8) as clients:
            paths = ["/?q=plum", "/api/query?q=plum", "/document?id=owl2", "/themes"] * 30
            answers = [clients.submit(site.get, path) for path in paths]
            for number in range(20):
                index.add([Document(f"plum{number}", "plum and fig")])
                assert len(found("plum")) == number + 1
        assert {answer.result().status_code for answer in answers} == {200}
        assert site.stop() == ""


def test_an_outage_gives_503_and_service_resumes(visit):
    with Postgres() as postgres:
        with Index(postgres.url, create=True) as index:
            index.add([Document("a", "owl nest"), Document("b", "fig jam")])
        with serving(postgres.url.replace("postgres@", "postgres:hunter2@")) as site:
            page = visit(site, "/?q=fig")
            postgres.stop()
            for path in "/api/health", "/api/query?q=owl", "/?q=owl", "/document?id=a", "/themes":
                response = site.get(path)
                assert (response.status_code, response.headers["Retry-After"]) == (503, "5")
                assert str(postgres.port) not in response.text
            page.get_by_role("searchbox").fill("owl")
            expect(page.get_by_role("main")).to_contain_text("cannot be read just now")

            postgres.start()
            assert site.api("health") == {"ok": True}
            page.get_by_role("searchbox").press("Enter")
            expect(page.locator("mark")).to_have_text("owl")

            postgres.restart()
            assert [hit["id"] for hit in site.api("query", q="owl")] == ["a"]
            log = site.stop()
    assert "Cannot connect" in log
    assert "hunter2" not in log


def test_a_request_that_is_stuck_holds_up_neither_another_nor_ctrl_c(postgres):
    url = postgres.create_database()
    with Index(url, create=True) as index:
        index.add([Document("a", "owl nest")])
    with serving(url) as site, ThreadPoolExecutor(1) as client, psycopg.connect(url) as administrator:
        administrator.execute("LOCK TABLE documents")
        stuck = client.submit(site.api, "document", id="a")
        while not administrator.execute("SELECT FROM pg_locks WHERE NOT granted").fetchall():
            assert not wait([stuck], 0.02).done
        assert site.api("health") == {"ok": True}
        administrator.rollback()
        assert stuck.result()["text"] == "owl nest"

        administrator.execute("LOCK TABLE documents")
        stuck = client.submit(site.get, "/document?id=a")
        while not administrator.execute("SELECT FROM pg_locks WHERE NOT granted").fetchall():
            assert not wait([stuck], 0.02).done
        assert site.stop() == ""
        assert stuck.result().status_code == 503


def test_workers_answer_on_one_port_and_end_with_their_parent(site):
    with serving(site.location, "--workers", "2", "--token", "secret") as shared:
        parent = psutil.Process(shared.process.pid)
        parent.suspend()
        os.waitpid(parent.pid, os.WUNTRACED)  # Until all its threads have stopped, it may still take a connection.
        assert shared.get("/api/stats").status_code == 401
        assert shared.get("/api/stats", headers={"Authorization": "Bearer secret"}).json()["documents"] == 48
        parent.kill()
        assert select([shared.process.stderr], [], [], PATIENCE_SECONDS)[0]
        assert shared.process.stderr.read() == ""  # The pipe ends when no process has it open.
