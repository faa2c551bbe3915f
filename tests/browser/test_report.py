"""The report, in Chromium."""

from collections.abc import Iterator
from typing import Literal

import pytest
import reports
from playwright.sync_api import Browser, Page, expect, sync_playwright

LIBRARIES = ["shop", "hostile", "plain"]

# The WCAG contrast of each visible text with the nearest background behind it.
LOWEST_CONTRAST = """() => {
  const luminance = (colour) => {
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = colour.match(/[\\d.]+/g).map((value) => linear(value / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const background = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? background(element.parentElement) : colour;
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE);
  const shown = [...document.querySelectorAll("body *")].filter((it) => hasText(it) && it.checkVisibility());
  return Math.min(...shown.map((element) => {
    const pair = [luminance(getComputedStyle(element).color), luminance(background(element))];
    return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
  }));
}"""


@pytest.fixture(scope="module")
def urls(tmp_path_factory: pytest.TempPathFactory) -> dict[str, str]:
    folder = tmp_path_factory.mktemp("libraries")
    return {build.__name__: build(folder).as_uri() for build in [reports.shop, reports.hostile, reports.plain]}


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield reports.launch(playwright)


@pytest.fixture
def page(browser: Browser, urls: dict[str, str]) -> Iterator[Page]:
    """Every test also fails on a request for anything but a report, a console message, an exception or a dialog."""
    page = browser.new_page()
    requests: list[str] = []
    faults: list[str] = []
    page.on("request", lambda request: requests.append(request.url.partition("#")[0]))
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    yield page
    page.close()
    assert requests and set(requests) <= set(urls.values())
    assert faults == []


def visit_each_page(page: Page, url: str) -> Iterator[str]:
    page.goto(url)
    page.evaluate("document.querySelectorAll('details').forEach((it) => { it.open = true; })")
    for name in page.evaluate("[...document.querySelectorAll('.page, article')].map((it) => it.id)"):
        page.evaluate("(name) => { location.hash = name; }", name)
        yield name


def test_it_opens_on_what_needs_attention_and_leads_to_the_failing_step(page: Page, urls: dict[str, str]) -> None:
    page.goto(urls["shop"])
    expect(page.locator("h1:visible")).to_contain_text("Needs attention")
    first = page.locator(".row:visible").first
    expect(first).to_contain_text("confirmed-refund-at-the-threshold-is-paid")
    first.get_by_role("link", name="refund_processing").click()
    expect(page.locator("h1:visible")).to_have_text("refund_processing")
    expect(page.locator(".step.failing:visible", has_text="at-the-threshold-is-paid")).to_have_count(1)
    page.go_back()
    expect(page.locator("h1:visible")).to_contain_text("Needs attention")


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_link_leads_to_one_page(page: Page, urls: dict[str, str], library: str) -> None:
    names = []
    for name in visit_each_page(page, urls[library]):
        expect(page.locator("main > :visible")).to_have_id(name)
        names.append(name)
    targets = page.evaluate("[...document.querySelectorAll('a[href]')].map((it) => it.getAttribute('href'))")
    assert sorted(set(targets)) == sorted(f"#{name}" for name in names)


def test_search_filters_and_a_link_ends_it(page: Page, urls: dict[str, str]) -> None:
    page.goto(urls["shop"] + "#skill-refund_processing")
    found = page.locator("#skills .row:visible a")
    page.keyboard.press("/")
    page.keyboard.type("QUERY_ORDER_LINES item_")
    expect(found).to_have_text(["item_refund"])
    page.fill("#search", "逐件退")
    expect(found).to_have_text(["item_refund"])
    page.fill("#search", "nothing-has-this")
    expect(page.locator("main > :visible")).to_have_text("0 matches")
    page.fill("#search", "refund_processing")
    expect(page.locator("#use .row:visible")).to_have_count(2)
    found.first.click()
    expect(page.locator("h1:visible")).to_have_text("refund_processing")
    expect(page.locator("#search")).to_have_value("")


@pytest.mark.parametrize("library", LIBRARIES)
def test_no_page_scrolls_sideways_on_a_phone(page: Page, urls: dict[str, str], library: str) -> None:
    page.set_viewport_size({"width": 360, "height": 740})
    for name in visit_each_page(page, urls[library]):
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_is_legible(page: Page, urls: dict[str, str], scheme: Literal["light", "dark"]) -> None:
    page.emulate_media(color_scheme=scheme)
    for name in visit_each_page(page, urls["shop"]):
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5, name
    red = page.evaluate("Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])")
    assert (red < 128) == (scheme == "dark")


def test_hostile_text_stays_text(page: Page, urls: dict[str, str]) -> None:
    page.goto(urls["hostile"] + "#skills")
    page.locator("#skills").get_by_role("link", name=reports.HOSTILE).click()
    expect(page.locator("h1:visible")).to_have_text(reports.HOSTILE)
    expect(page.locator(".step:visible > p > b").first).to_have_text(reports.HOSTILE)
    assert [page.locator(tag).count() for tag in ["img", "script", "style"]] == [0, 1, 1]


def test_links_work_with_scripts_off(browser: Browser, urls: dict[str, str]) -> None:
    page = browser.new_page(java_script_enabled=False)
    page.goto(urls["plain"])
    page.locator("nav").get_by_role("link", name="Skills").click()
    page.locator("#skills").get_by_role("link", name="pdf").click()
    assert page.locator(".outline:visible li").all_inner_texts() == ["Editing", "Read <b>first</b>"]
    page.close()
