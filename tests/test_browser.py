"""Four people's jobs, in Chromium, on a server that starts with an empty data folder."""

import re
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from cbir_core import Collection
from cbir_core.datasets.sample import PHOTOS
from tests.browser import chromium, click, create, drag, picture_lines, select, serving, settle, upload
from tests.conftest import lacking
from tests.pictures import encoded, photo, save

pytestmark = pytest.mark.browser
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not shutil.which("chromium"):
        lacking("install chromium")
    home = tmp_path_factory.mktemp("browser") / "home"
    with serving(home) as (address, _), chromium() as browser:
        yield address, browser, home


@pytest.fixture
def visit(server):
    """Opens an address as a new visitor. Nothing may be asked of any other host."""
    address, browser, _ = server
    asked = []

    def open_page(path):
        page = browser.new_page(viewport={"width": 1366, "height": 900})
        page.on("request", lambda request: asked.append(request.url))
        page.goto(path if path.startswith("http") else address + path)
        settle(page)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert [url for url in asked if not url.startswith((address, "data:", "blob:"))] == []


def test_a_direct_link_is_the_first_thing_that_a_new_server_sees(visit):
    page = visit("/explain")
    expect(page.get_by_text("Conditional histograms")).to_be_visible()
    expect(page.get_by_test_id("stSidebarNav")).to_have_count(0)


def test_a_student_uploads_a_photo_and_follows_it_through_gvf_and_mshp(visit, server):
    page = visit("/")
    expect(page.get_by_text("precision 0.")).to_be_visible()
    upload(page, "words.png", b"no picture")
    expect(page.get_by_test_id("stAlert")).to_contain_text("Cannot use words.png: it is not a JPEG")
    data = encoded(photo("cat")[20:, 30:], "HEIF")
    upload(page, "my cat.heic", data)
    rank, score = picture_lines(page)[1]
    assert rank == "1. cat"

    click(page, "Why?")
    expect(page.get_by_test_id("stMetricValue")).to_have_text(score.split(" · ")[1])
    click(page, "2 · Edges and GVF", "radio")
    page.get_by_role("slider").press("Home")
    expect(page.get_by_text("The field after 0 iterations")).to_be_visible()
    click(page, "3 · Matching", "radio")
    click(page, "Next")
    expect(page.get_by_text("Step 2 of 24")).to_be_visible()
    click(page, "Search", "link")
    assert picture_lines(page)[0][0] == "Query: my cat.heic"
    assert not any(data[-500:] in path.read_bytes() for path in server[2].rglob("*") if path.is_file())


def test_a_lecturer_plays_a_matching_saves_a_figure_and_shares_the_link(visit):
    page = visit("/?collection=sample")
    click(page, "More like this", nth=10)
    click(page, "Why?", nth=3)
    click(page, "3 · Matching", "radio")
    click(page, "half-6", "radio")
    click(page, "Play")
    expect(page.get_by_text("Step 6 of 6")).to_be_visible()
    expect(page.get_by_text("Optimal assignment:")).to_be_visible()
    click(page, "Back")

    figure = page.locator(".st-key-chart-matched-tiles")
    figure.hover()
    with page.expect_download() as saved:
        figure.locator(".modebar-btn").first.click()
    slide = np.asarray(Image.open(saved.value.path()).convert("RGB"), int)
    assert slide.shape[1] > 1500 and np.mean(slide[..., 0] > slide[..., 2] + 40) > 0.1  # the photos are in it

    step = page.get_by_text("Step 5 of 6").locator("..").inner_text()
    expect(visit(page.url).get_by_text("Step 5 of 6").locator("..")).to_have_text(step)


def test_back_returns_to_the_step_the_results_and_the_query_before(visit):
    def back():
        page.go_back()
        settle(page)

    page = visit("/?collection=sample")
    click(page, "More like this", nth=14)
    earlier = picture_lines(page)
    click(page, "More like this", nth=15)
    click(page, "Right", nth=9)
    marked = picture_lines(page)
    click(page, "Why?", nth=3)
    click(page, "3 · Matching", "radio")
    click(page, "Next")
    back()
    expect(page.get_by_text("Step 1 of 24")).to_be_visible()
    for _ in range(4):  # Streamlit adds two steps of its own for a change of page
        back()
    assert picture_lines(page) == marked
    back()
    assert picture_lines(page) == earlier


def test_a_researcher_reads_the_table_and_compares_methods_on_a_folder_with_odd_labels(visit, tmp_path):
    page = visit("/benchmark")
    expect(page.get_by_text("The paper's figure does not reproduce")).to_be_visible()
    expect(page.get_by_text("Published: FIRM")).to_be_visible()
    click(page, "Claims", "radio")
    expect(page.get_by_text("7. L*u*v* beats HSV")).to_be_visible()

    labels = ["=1+1", "![x](x.png) **b** :smile:", "<img src=x.png><b>b"]
    for seed in range(12):
        save(tmp_path / "odd" / labels[seed % 3] / f"{labels[seed % 3]} {seed}.png", seed)
    click(page, "Collections", "link")
    create(page, tmp_path / "odd")
    expect(page.get_by_text("12 added")).to_be_visible()
    click(page, "Benchmark", "link")
    click(page, "Compare", "radio")
    click(page, "Measure")
    assert page.locator(".st-key-chart-per-class .xtick text").all_text_contents() == sorted(labels)
    page.get_by_text("Per class, as a table").click()
    expect(page.get_by_test_id("stExpander").locator("canvas").first).to_be_visible()  # it pushes the button down
    settle(page)
    with page.expect_download() as saved:
        page.get_by_test_id("stExpander").get_by_role("button", name="CSV").click()
    assert "\n'=1+1,4," in saved.value.path().read_text(encoding="utf-8-sig")

    select(page, "Class", labels[1])
    click(page, "Open in Search")
    assert picture_lines(page)[0][1] == labels[1]
    assert not page.locator("img[src$='x.png']").count()


def test_someone_with_untidy_photos_finds_one_from_a_crop_refines_it_and_lists_the_copies(visit, server, tmp_path):
    folder = tmp_path / "untidy"
    folder.mkdir()
    for label in PHOTOS:
        (folder / f"{label}.JPG").write_bytes(encoded(photo(label), "JPEG"))
    (folder / "small.webp").write_bytes(encoded(photo("rocket")[::2, ::2], "WEBP"))
    (folder / "broken.jpg").write_bytes(encoded(photo("cat"), "JPEG")[:5000])
    page = visit("/collections")
    create(page, folder)
    expect(page.get_by_text("15 added")).to_be_visible()
    page.locator(".st-key-add-sift button").click()
    settle(page)
    click(page, "Copies", "radio")
    click(page, "Find copies")
    assert [lines[1] for lines in picture_lines(page)] == [str(folder / "rocket.JPG"), str(folder / "small.webp")]

    click(page, "Search", "link")
    expect(page.get_by_text("by classic, re-ranked")).to_be_visible()
    exif = Image.Exif()
    exif[274] = 6  # stored on its side; upright, it has the cat at the left and the coffee at the right
    both = np.hstack([photo("cat")[:300, :400], photo("coffee")[50:350, 100:500]])
    upload(page, "two.jpg", encoded(np.rot90(both), "JPEG", exif=exif))
    click(page, "Region")
    drag(page, (0.95, 0.9), (0.55, 0.1))
    region = [int(number) for number in re.findall(r"\d+", picture_lines(page)[0][1])]
    assert region == pytest.approx([440, 30, 320, 240], abs=6)
    select(page, "Method", "sift")
    assert [lines[0] for lines in picture_lines(page)[1:]] == ["1. coffee.JPG"]

    select(page, "Method", "classic")
    before = [lines[0].split(". ")[1] for lines in picture_lines(page)[1:]]
    click(page, "Right", nth=9)
    click(page, "Wrong", nth=1)
    after = [lines[0].split(". ")[1] for lines in picture_lines(page)[1:]]
    assert (after[0], len(after)) == (before[9], 14)
    click(page, "Undo")
    assert len(picture_lines(page)) == 16
    click(page, "Clear marks")
    assert [lines[0].split(". ")[1] for lines in picture_lines(page)[1:]] == before

    save(folder / "new.png", 0)
    Collection(server[2] / "untidy.duckdb").index()
    click(page, "Collections", "link")
    expect(page.get_by_text("16 pictures")).to_be_visible()
    click(page, "Delete")
    click(page, "Delete it")
    assert not (server[2] / "untidy.duckdb").exists() and len(list(folder.iterdir())) == 17
