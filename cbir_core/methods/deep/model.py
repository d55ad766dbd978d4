"""Getting the model, keeping it in the data folder, and opening it. The heavy libraries load only when used."""

import functools
import hashlib
import io
import os
import tempfile
import threading
from pathlib import Path
from typing import Any

from cbir_core.errors import CbirError
from cbir_core.home import data_folder
from cbir_core.progress import Progress, silent

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
WEIGHTS_FILE = "model.safetensors"
# Any other weights would give features that cannot be compared with stored ones.
WEIGHTS_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
WEIGHTS_BYTES = 88_249_960
MODEL_MEGABYTES = round(WEIGHTS_BYTES / 1e6)

_opening = threading.Lock()


def model_path() -> Path:
    # The number rises when the graph's inputs or outputs change.
    return data_folder() / "models" / "dinov2-small-1.onnx"


def model_installed() -> bool:
    return model_path().is_file()


def require_model() -> None:
    if not model_installed():
        raise CbirError(f"The method deep needs its model: run `cbir get model` ({MODEL_MEGABYTES} MB).")


def install_model(source: Path | None = None, progress: Progress = silent) -> Path:
    """Build the graph from the weights in the folder `source`, or from a download. A failure changes nothing."""
    from safetensors.numpy import load

    from cbir_core.methods.deep.graph import build_graph

    path = model_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="partial-", dir=path.parent) as scratch:
            weights = _downloaded(Path(scratch), progress) if source is None else _from_folder(source)
            progress("Building the model", 0, 0)
            built = Path(scratch) / path.name
            with built.open("wb") as file:
                file.write(build_graph(load(weights)))
                file.flush()
                os.fsync(file.fileno())
            built.replace(path)
    except OSError as error:
        raise CbirError(
            f"Cannot write to {path.parent} ({error.strerror}): put that right, and run `cbir get model` again."
        ) from error
    return path


def open_model() -> Any:
    """The onnxruntime session, which all threads share. It is opened again only when the file changes."""
    require_model()
    path = model_path()
    status = path.stat()
    with _opening:
        return _session(path, status.st_mtime_ns, status.st_size)


@functools.lru_cache(maxsize=1)
def _session(path: Path, modified: int, size: int) -> Any:
    # onnxruntime reports to Microsoft unless this is set before it loads; the call below covers Windows.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the callers' threads fill the cores, one picture each
    options.log_severity_level = 4  # failures arrive as exceptions
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except MemoryError:
        raise
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise CbirError(f"The model {path} is damaged: run `cbir get model` to replace it.") from error


def _from_folder(source: Path) -> bytes:
    cure = f"name a folder with the {WEIGHTS_FILE} of {REPOSITORY}, or run `cbir get model` alone to download it"
    file = source if source.is_file() else source / WEIGHTS_FILE
    try:
        weights = _genuine(file)
    except OSError as error:
        raise CbirError(f"Cannot read {file} ({error.strerror}): {cure}.") from error
    if weights is None:
        raise CbirError(f"{file} is damaged or is another model: {cure}.")
    return weights


def _downloaded(folder: Path, progress: Progress) -> bytes:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    cancelled: list[Exception] = []

    class Bar(tqdm):
        """huggingface_hub reports only to a progress bar. This one draws nothing, and tells `progress`."""

        def __init__(self, **options: Any) -> None:
            super().__init__(initial=options.get("initial", 0), file=io.StringIO(), disable=False)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            try:
                progress("Downloading the model", min(int(self.n), WEIGHTS_BYTES), WEIGHTS_BYTES)
            except Exception as reason:
                cancelled.append(reason)
                raise

    progress("Downloading the model", 0, WEIGHTS_BYTES)
    try:
        file = hf_hub_download(
            REPOSITORY, WEIGHTS_FILE, revision=REVISION, cache_dir=folder, token=False, tqdm_class=Bar
        )
    except Exception as error:  # each HTTP library under huggingface_hub has errors of its own
        if cancelled:
            raise cancelled[0] from None
        raise CbirError(
            f"Could not download {REPOSITORY} from huggingface.co ({type(error).__name__}): "
            "check the connection and the free disk space, and run `cbir get model` again."
        ) from error
    weights = _genuine(Path(file))
    if weights is None:
        raise CbirError("The download of the model arrived damaged: run `cbir get model` again.")
    return weights


def _genuine(file: Path) -> bytes | None:
    """The file's bytes, if they are the published weights."""
    if file.stat().st_size != WEIGHTS_BYTES:
        return None
    weights = file.read_bytes()
    return weights if hashlib.sha256(weights).hexdigest() == WEIGHTS_SHA256 else None
