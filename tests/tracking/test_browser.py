import shutil
import subprocess

import pytest

pytestmark = pytest.mark.browser
QUIET = """--disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync""".split()  # noqa: SIM905


def test_the_link_lands_on_the_run_and_its_report(
    tmp_path, recorded, lucretius_cli, start, free_port
):
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "Chromium must be on PATH"
    lucretius_cli(recorded(tmp_path), "run", "source_trace=old.csv", "trace=new.csv", "student=xgb")
    ui = start("-m", "lucretius", "ui", f"port={free_port()}", stdout=subprocess.PIPE, text=True)
    link = ui.stdout.readline().strip()
    assert link.startswith("http://127.0.0.1:")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1500, "height": 1000})
        page.set_default_timeout(90_000)
        page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
        page.goto(link)
        page.get_by_role("link", name="old → new · xgb · band 2% · simulated").click()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("report.html").click()
        report = page.frame_locator("iframe")
        heading = report.get_by_role("heading", name="Error per workload")
        expect(heading).to_be_visible(timeout=90_000)
        assert report.locator("img").first.evaluate("image => image.naturalWidth") > 500

    ui.terminate()
    assert ui.wait(timeout=60)
