"""The page in Chromium, with AN4's recordings as its microphone."""

import os
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright
from serving import serving

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
NAME = "<b>Zoë</b> / 1"
expect.set_options(timeout=30_000)


@contextmanager
def browsing(address, *flags):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            chromium_sandbox=os.geteuid() != 0,
            args=["--use-fake-device-for-media-stream", *flags],
        )
        page, requested = browser.new_page(viewport={"width": 360, "height": 740}), []
        page.on("request", lambda request: requested.append(request.url))
        yield page
        assert all(url.startswith((address, "data:")) for url in requested)


def test_one_person_enrols_and_is_let_in_and_another_is_not(an4, tmp_path):
    said = an4.recordings()
    enrolment = [said[f"fcaw-cen{k}"] for k in (1, 2, 3, 4, 6, 8)]
    own, other = said["fcaw-cen7"], said["fjlp-cen7"]
    microphone = tmp_path / "microphone.wav"

    def say(text, path):
        expect(page.locator("#prompt")).to_have_text(text)
        expect(page.locator("#record")).to_have_text("Record")
        samples, rate = soundfile.read(path)
        soundfile.write(microphone, np.r_[np.zeros(rate // 2), samples], rate)
        page.keyboard.press("Enter")
        expect(page.locator("#record")).to_have_text("Stop")
        page.wait_for_timeout(1000 * len(samples) / rate + 1000)
        assert page.evaluate("window.loudest") > -45
        page.keyboard.press("Enter")

    def look(name):
        page.screenshot(path=tmp_path / f"{name}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    options = "--model", an4.exp / "verifier", "--store", tmp_path / "voices"
    flags = (
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}%noloop",
    )
    soundfile.write(microphone, np.zeros(800), 8000)
    with (
        serving(options, [own[0], other[0]], [text for text, _ in enrolment]) as service,
        browsing(service.address, *flags) as page,
    ):
        page.goto(f"{service.address}#key={service.key}")
        page.evaluate(
            "loudest = -60; setInterval(() => loudest = Math.max(loudest, level.value), 50)"
        )
        expect(page.locator("#name")).to_be_focused()
        page.keyboard.type(NAME)
        for key in "Tab", "Tab", "Tab", "Enter":
            page.keyboard.press(key)
        for number, recording in enumerate(enrolment):
            say(*recording)
            expect(page.locator("#takes li").nth(number)).to_contain_text("is good")
            if number == 1:
                look("enrolling")
        expect(page.locator("#verdict")).to_have_text(f"Enrolled {NAME}")
        for recording, verdict in (own, f"Welcome, {NAME}"), (other, "Rejected"):
            expect(page.locator("#login")).to_be_focused()
            page.keyboard.press("Enter")
            say(*recording)
            expect(page.locator("#verdict")).to_have_text(verdict)
            expect(page.locator("#words li")).to_have_count(len(recording[0].split()))
            look(verdict[:7])
        expect(page.locator("#detail")).to_contain_text("does not sound like")


def test_a_refused_microphone_gets_advice_and_the_docs_need_no_network(ann, tmp_path):
    with (
        serving(ann.options, ["1"]) as service,
        browsing(service.address, "--deny-permission-prompts") as page,
    ):
        page.goto(f"{service.address}#key={service.key}")
        page.get_by_label("Name").fill("ann")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("Allow it for this site")
        page.screenshot(path=tmp_path / "refused.png")
        page.get_by_text("The API").click()
        expect(page.get_by_text("/v1/challenges", exact=True)).to_be_visible()
    assert [event.event for event in ann.verifier.store.audit()] == ["enroll"]
