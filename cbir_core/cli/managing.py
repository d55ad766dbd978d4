"""The commands that make, describe and change collections."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import cbir_core
from cbir_core import home
from cbir_core.cli.options import Json, Name, new_program
from cbir_core.cli.output import print_json, print_table, remark, working
from cbir_core.errors import CbirError
from cbir_core.text import counted, printable

if TYPE_CHECKING:
    from cbir_core.indexing.run import Report

commands = typer.Typer()
get = new_program("Get the sample, Wang's pictures, or the model of deep.")


@commands.command()
def index(
    collection: Name,
    folders: Annotated[list[str] | None, typer.Argument(help="Without any, rescan those that it knows.")] = None,
    methods: Annotated[
        str, typer.Option(metavar="A,B", help="Methods to add. Default when new: all but deep and sift.")
    ] = "",
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Names or paths to pass over, from now on.")
    ] = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Threads. Default: one a core.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")] = None,
    json: Json = False,
) -> None:
    """Make a collection from folders, or bring one up to date. Photos are only read."""
    names = [name.strip() for name in methods.split(",") if name.strip()]
    with working() as progress:
        report = cbir_core.Collection(collection).index(
            folders or (), names, exclude=exclude or (), workers=workers, scheduler=scheduler, progress=progress
        )
    _print_report(report, json)


@commands.command()
def status(
    collection: Annotated[
        str | None, typer.Option("--collection", "-c", metavar="NAME", help="Without it, list the collections.")
    ] = None,
    json: Json = False,
) -> None:
    """Show what a collection holds, and what was skipped."""
    if collection is None:
        names = home.collection_names()
        if json:
            print_json({"collections": names})
        else:
            lines = [f"{counted(len(names), 'collection')} in {home.data_folder()}", *names]
            print(*map(printable, lines), sep="\n")
        return
    opened = cbir_core.Collection(collection)
    found, skipped = opened.status(), [{"path": entry.path, "reason": entry.reason} for entry in opened.skipped()]
    if json:
        print_json(asdict(found) | {"path": str(opened.path), "skipped": skipped})
        return
    rows = [
        ("images", f"{found.images:,}, with {counted(len(found.labels), 'label')}"),
        *(
            ("method", f"{name}: {n:,}{' (default)' * (name == found.default_method)}")
            for name, n in found.methods.items()
        ),
        *(("folder", folder) for folder in found.folders),
        *(("exclude", pattern) for pattern in found.excludes),
        *(("skipped", f"{entry['path']}: {entry['reason']}") for entry in skipped),
    ]
    print_table(("file", printable(str(opened.path))), rows)


@commands.command()
def drop(
    collection: Name,
    folder: Annotated[str | None, typer.Argument(help="An indexed folder, or a missing drive below one.")] = None,
    exclude: Annotated[str | None, typer.Option(metavar="GLOB", help="A pattern to stop passing over.")] = None,
    json: Json = False,
) -> None:
    """Take a folder out of a collection. No photo is touched."""
    if not folder and not exclude:
        raise CbirError("Name a folder to drop, or a pattern with --exclude.")
    with working() as progress:
        removed = cbir_core.Collection(collection).drop(folder, exclude=exclude, progress=progress)
    if json:
        print_json({"removed": removed})
    elif folder:
        print(f"{removed:,} removed")
    if exclude:
        remark(f"{exclude} is no longer passed over. The next `cbir index` adds what it matches.")


@commands.command()
def delete(collection: Name, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False) -> None:
    """Delete a collection. No photo is touched."""
    opened = cbir_core.Collection(collection)
    if not yes and home.exists(opened.path):
        typer.confirm(f"Delete {printable(str(opened.path))}?", abort=True, err=True)
    opened.delete()


@commands.command()
def methods(json: Json = False) -> None:
    """List the methods, and what each is good for."""
    from cbir_core.methods import METHODS

    if json:
        print_json({name: method.about for name, method in METHODS.items()})
    else:
        print_table(("method", "about"), ((name, method.about) for name, method in METHODS.items()))


@get.command()
def sample(json: Json = False) -> None:
    """Make the collection `sample` from scikit-image's photos, offline."""
    from cbir_core import datasets

    with working() as progress:
        report = datasets.get_sample(progress)
    _print_report(report, json)
    remark(f"Its pictures are in {cbir_core.Collection(datasets.SAMPLE).status().folders[0]}")


@get.command()
def wang(
    source: Annotated[
        str | None, typer.Option("--from", metavar="SOURCE", help="An archive, a folder or another address.")
    ] = None,
    json: Json = False,
) -> None:
    """Make the collection `wang`: the first paper's 1,000 pictures (30 MB)."""
    from cbir_core import datasets

    with working() as progress:
        report = datasets.get_wang(source, progress)
    _print_report(report, json)


@get.command()
def model(
    source: Annotated[
        Path | None, typer.Option("--from", metavar="FOLDER", help="A folder with its model.safetensors.")
    ] = None,
    json: Json = False,
) -> None:
    """Download facebook/dinov2-small (88 MB) for the method deep."""
    from cbir_core.methods.deep.model import install_model

    with working() as progress:
        path = install_model(source, progress)
    if json:
        print_json({"path": str(path)})
    else:
        print("The model is ready. Add it to a collection with `cbir index -c NAME --methods deep`.")


def _print_report(report: Report, json: bool) -> None:
    if json:
        print_json(asdict(report) | {"skipped": [{"path": e.path, "reason": e.reason} for e in report.skipped]})
    else:
        print(report.summary)
        if report.skipped:
            print_table(("skipped", "because"), ((entry.path, entry.reason) for entry in report.skipped))
    remark(*report.notes)
