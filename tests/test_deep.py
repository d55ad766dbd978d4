import hashlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from scipy.special import erf, softmax
from skimage import data as photos

from cbir_core.errors import CbirError
from cbir_core.images import read_picture
from cbir_core.methods.deep import DEEP, PatchAnswers, model
from cbir_core.methods.deep.tokens import PATCH, WIDTH, model_input, patch_grid, run_model
from cbir_core.methods.vectors import SCALE
from tests.conftest import lacking
from tests.test_classic import ODD_PICTURES

LAYER = "encoder.layer.0."
PATCHES = "embeddings.patch_embeddings.projection"


@pytest.fixture(scope="module")
def weights():
    """Those of a network like DINOv2-small, but random and one layer deep."""
    square = [f"{LAYER}attention.{name}" for name in ("attention.query", "attention.key", "attention.value")]
    parts = dict.fromkeys([*square, f"{LAYER}attention.output.dense"], (WIDTH, WIDTH))
    parts |= dict.fromkeys([f"{LAYER}norm1", f"{LAYER}norm2", "layernorm"], (WIDTH,))
    parts |= {f"{LAYER}mlp.fc1": (32, WIDTH), f"{LAYER}mlp.fc2": (WIDTH, 32), PATCHES: (WIDTH, 3, PATCH, PATCH)}
    shapes = {f"{name}.weight": shape for name, shape in parts.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in parts.items()}
    shapes |= {f"{LAYER}layer_scale{n}.lambda1": (WIDTH,) for n in (1, 2)}
    shapes |= {"embeddings.cls_token": (1, 1, WIDTH), "embeddings.position_embeddings": (1, 1 + 37 * 37, WIDTH)}
    random = np.random.default_rng(0)
    return {
        name: random.standard_normal(shape, np.float32) * (1 if len(shape) == 1 else 0.05)
        for name, shape in shapes.items()
    }


@pytest.fixture
def folder(weights, tmp_path, monkeypatch):
    """It holds `weights`, which pass for the published ones."""
    content = safetensors.numpy.save(weights)
    (tmp_path / model.WEIGHTS_FILE).write_bytes(content)
    monkeypatch.setattr(model, "WEIGHTS_BYTES", len(content))
    monkeypatch.setattr(model, "WEIGHTS_SHA256", hashlib.sha256(content).hexdigest())
    return tmp_path


@pytest.fixture
def serve(folder, monkeypatch):
    """Replaces the download with one that delivers `spoil(the weights)`."""

    def install(spoil):
        def download(repository, name, cache_dir, tqdm_class, **_):
            content = (folder / name).read_bytes()
            with tqdm_class(total=len(content)) as bar:
                bar.update(1000)
            (cache_dir / name).write_bytes(spoil(content))
            return cache_dir / name

        monkeypatch.setattr("huggingface_hub.hf_hub_download", download)

    return install


def plain_tokens(weights, image):
    """For a picture of 37 × 37 patches, whose positions need no resampling."""

    def linear(name, x):
        return x @ weights[f"{name}.weight"].reshape(-1, x.shape[1]).T + weights[f"{name}.bias"]

    def normalised(name, x):
        z = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-6)
        return z * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    patches = [cut.transpose(2, 0, 1).ravel() for row in np.vsplit(image, 37) for cut in np.hsplit(row, 37)]
    x = np.vstack([weights["embeddings.cls_token"][0], linear(PATCHES, np.array(patches))])
    x += weights["embeddings.position_embeddings"][0]
    roles = [
        np.hsplit(linear(f"{LAYER}attention.attention.{role}", normalised(f"{LAYER}norm1", x)), 6)
        for role in ("query", "key", "value")
    ]
    mixed = np.hstack([softmax(q @ k.T / 8, axis=1) @ v for q, k, v in zip(*roles, strict=True)])
    x += weights[f"{LAYER}layer_scale1.lambda1"] * linear(f"{LAYER}attention.output.dense", mixed)
    h = linear(f"{LAYER}mlp.fc1", normalised(f"{LAYER}norm2", x))
    x += weights[f"{LAYER}layer_scale2.lambda1"] * linear(f"{LAYER}mlp.fc2", h * (1 + erf(h / 2**0.5)) / 2)
    return normalised("layernorm", x)


def refusal(work):
    with pytest.raises(CbirError, match="cbir get model") as caught:
        work()
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_importing_the_methods_loads_no_heavy_library():
    code = "import sys, cbir_core.methods; print({'onnx', 'onnxruntime', 'huggingface_hub', 'torch'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[1]).strip() == b"set()"


def test_without_the_model_one_line_says_what_to_do():
    assert not model.model_installed()
    assert "88 MB" in refusal(DEEP.check_ready)
    assert "88 MB" in refusal(lambda: DEEP.extract(read_picture(ODD_PICTURES["black"])))


def test_a_wrong_folder_is_refused(tmp_path):
    assert "Cannot read" in refusal(lambda: model.install_model(tmp_path / "nowhere"))
    (tmp_path / model.WEIGHTS_FILE).write_bytes(b"something else")
    assert "another model" in refusal(lambda: model.install_model(tmp_path))
    assert not model.model_installed()


def test_a_download_installs_the_model_and_reports_progress(serve):
    serve(lambda content: content)
    reports = []
    path = model.install_model(None, lambda *report: reports.append(report))
    DEEP.check_ready()
    assert ("Downloading the model", 1000, model.WEIGHTS_BYTES) in reports
    assert list(path.parent.iterdir()) == [path]


def disconnected(content):
    raise ConnectionResetError


@pytest.mark.parametrize("spoil", [disconnected, lambda content: content[:-1], lambda content: content[::-1]])
def test_a_broken_download_leaves_nothing_behind(serve, spoil):
    serve(spoil)
    refusal(model.install_model)
    assert list(model.model_path().parent.iterdir()) == []


def test_a_cancelled_download_keeps_the_model_that_was_there(serve, folder):
    def cancel(stage, done, total):
        if done:
            raise RuntimeError

    path = model.install_model(folder)
    serve(lambda content: content)
    with pytest.raises(RuntimeError):
        model.install_model(None, cancel)
    assert list(path.parent.iterdir()) == [path]


def test_a_damaged_model_is_named_and_can_be_replaced(folder):
    path = model.install_model(folder)
    path.write_bytes(path.read_bytes()[:1000])
    assert "damaged" in refusal(model.open_model)
    model.install_model(folder)
    model.open_model()


def test_the_graph_computes_a_vision_transformer(weights, folder):
    model.install_model(folder)
    image = model_input(photos.astronaut(), (37, 37))
    np.testing.assert_allclose(run_model(image), plain_tokens(weights, image), atol=2e-3)


@pytest.mark.parametrize(("shape", "grid"), [((256, 384), (8, 12)), ((1, 1), (10, 10)), ((5000, 100), (24, 4))])
def test_the_patches_keep_the_aspect(shape, grid):
    assert patch_grid(np.empty(shape)) == grid


def test_odd_pictures_have_unit_vectors(folder):
    model.install_model(folder)
    for pixels in ODD_PICTURES.values():
        vector = DEEP.extract(read_picture(pixels))["vector"]
        assert (vector.dtype, vector.shape) == (np.int16, DEEP.arrays["vector"].shape)
        assert np.linalg.norm(vector) == pytest.approx(SCALE, rel=1e-3)


def test_the_parts_add_up_and_each_patch_answers_to_itself(folder):
    model.install_model(folder)
    a, b = read_picture(photos.coffee()), read_picture(photos.astronaut())
    account = DEEP.explain(a, b)
    distance = DEEP.distances(DEEP.extract(a), DEEP.stack([DEEP.extract(b)]))[0]
    assert sum(part.distance for part in account.parts) == pytest.approx(distance, abs=1e-9)
    assert isinstance(account.steps, PatchAnswers)
    assert (account.steps.grids, account.steps.similarity.shape) == (((8, 12), (10, 10)), (96, 100))
    np.testing.assert_allclose(DEEP.explain(a, a).steps.similarity.diagonal(), 1, atol=1e-5)


@pytest.mark.slow
def test_our_tokens_agree_with_those_of_transformers():
    try:
        import torch
        from transformers import AutoModel
    except ImportError:
        lacking("install the extra `peers`")
    model.install_model()
    theirs = AutoModel.from_pretrained(model.REPOSITORY, revision=model.REVISION)
    for grid in ((8, 12), (16, 16), (24, 4)):
        image = model_input(photos.astronaut(), grid)
        with torch.inference_mode():
            expected = theirs(torch.from_numpy(image).permute(2, 0, 1)[None]).last_hidden_state[0].numpy()
        np.testing.assert_allclose(run_model(image), expected, atol=2e-3)
