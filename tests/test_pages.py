"""Every page and step runs, without a browser."""

import shutil

import pytest
from streamlit.testing.v1 import AppTest

from cbir_core import CbirError, Collection
from cbir_core.ui import jobs
from cbir_core.ui.region import region_of
from tests.browser import ROOT
from tests.pictures import QUICK


@pytest.fixture
def run(sample_home, home):
    home.mkdir(exist_ok=True)
    shutil.copy(sample_home / "sample.duckdb", home)

    def run_page(page, **address):
        app = AppTest.from_file(ROOT / "app.py", default_timeout=120).switch_page(f"pages/{page}.py")
        app.query_params.update(address)
        assert not app.run().exception
        return app

    return run_page


def words(app):
    return " ".join(element.value for element in (*app.markdown, *app.caption, *app.error, *app.info))


@pytest.mark.parametrize("method", ["hiremath", "haar-hsv", "haar63-luv", "histogram", "classic", "sift"])
def test_every_step_of_explain_has_a_formula(run, method):
    app = run("explain", method=method)
    for option in app.segmented_control(key="step").options:
        app.segmented_control(key="step").set_value(option.split(" · ")[1]).run()
        assert not app.exception and not app.error and app.latex
    assert f"= {app.metric[0].value}\\end" in app.latex[0].value.replace("{,}", ",")


def test_two_methods_side_by_side(run):
    assert all(f"by **{name}**" in words(run("search", beside="haar-luv")) for name in ("hiremath", "haar-luv"))


@pytest.mark.parametrize(
    ("view", "expected"),
    [
        ("Against the papers", "**recorded**"),
        ("Claims", "fails"),
        ("Compare", "first folder"),
        ("Feedback", "simulated"),
    ],
)
def test_every_section_of_benchmark(run, view, expected):
    assert expected in words(run("benchmark", view=view))


def test_a_link_with_choices_that_do_not_exist_still_opens(run, sample):
    app = run("explain", method="nope", query=sample.browse()[0].key, region="x", step="9", taken="99")
    assert app.metric and not app.error


@pytest.mark.parametrize("address", [{"collection": "wang"}, {"collection": "sample", "query": "0" * 16}])
def test_a_link_to_pictures_that_are_not_here_waits_and_shows_no_other_pair(run, address):
    app = run("explain", **address)
    assert "This link needs" in words(app) and not app.metric
    assert app.button[-1].click().run().metric


def test_a_reload_says_that_the_upload_is_gone(run):
    assert "never stored" in words(run("explain", collection="sample", query="upload"))


def test_a_mark_shows_on_its_picture_after_that_has_moved(run):
    app = run("search")
    [button for button in app.button if button.label == "Right"][7].click().run()
    assert [button.label for button in app.button if "ight" in button.label][:3] == [
        "Right",
        "**Marked right**",
        "Right",
    ]


def test_an_empty_or_foreign_collection_gets_one_line_and_a_way_out(run, home, tmp_path):
    (tmp_path / "nothing").mkdir()
    Collection("empty").index(tmp_path / "nothing", QUICK)
    (home / "foreign.duckdb").write_text("words")
    for name, expected in (("empty", "no pictures"), ("foreign", "not a picture collection")):
        app = run("search", collection=name)
        assert [expected in error.value for error in app.error] == [True]
        assert not app.selectbox(key="collection").set_value("sample").run().error


def test_a_box_may_be_dragged_either_way_and_past_the_edge():
    assert region_of({"x": [120.4, 10.6], "y": [-5, 30.2]}, 100, 50) == (10, 0, 90, 31)
    with pytest.raises(CbirError, match="none of the picture"):
        region_of({"x": [101, 140], "y": [5, 30]}, 100, 50)


def test_a_first_start_that_was_interrupted_is_finished_by_the_next(home, tmp_path):
    (tmp_path / "nothing").mkdir()
    Collection("sample").index(tmp_path / "nothing", QUICK)
    AppTest.from_file(ROOT / "app.py", default_timeout=120).run()
    assert jobs.find(("first start", home)).finished.wait(120)
    assert Collection("sample").status().images == 168


def test_a_path_may_be_pasted_with_quotes_around_it():
    def page():
        import streamlit as st

        from cbir_core.ui import choosing

        st.text(choosing.path("Folder", ""))

    app = AppTest.from_function(page, default_timeout=120).run()
    assert app.text_input[0].set_value(' "C:\\My Photos" ').run().text[0].value == "C:\\My Photos"
