"""The commands that only read."""

import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import cbir_core
from cbir_core.cli.options import Json, MethodName, Name, Queries, RegionText, Rerank, region_from
from cbir_core.cli.output import print_json, print_table, remark, working
from cbir_core.text import counted, to_csv

commands = typer.Typer()
Image = Annotated[str, typer.Argument(help="A picture file.")]


@commands.command()
def app(
    port: Annotated[int | None, typer.Option(help="Default: 8501, or the next that is free.")] = None,
    browser: Annotated[bool, typer.Option(help="Open it in the browser.")] = True,
) -> None:
    """Start the app, for this machine only."""
    package = Path(cbir_core.__file__).parent
    script = next(path for path in (package / "site" / "app.py", package.parent / "app.py") if path.exists())
    flags = [*([f"--server.port={port}"] if port else []), *([] if browser else ["--server.headless=true"])]
    from streamlit.web import cli

    cli.main(["run", os.fspath(script), *flags], prog_name="streamlit")


@commands.command()
def search(
    image: Image,
    collection: Name,
    method: MethodName = None,
    k: Annotated[int, typer.Option("-k", metavar="N", help="How many results.")] = 20,
    rerank: Rerank = None,
    exact: Annotated[bool, typer.Option("--exact", help="Scan everything, even in a large collection.")] = False,
    region: RegionText = None,
    right: Annotated[list[str] | None, typer.Option(metavar="IMAGE", help="A good example. Repeat for more.")] = None,
    wrong: Annotated[list[str] | None, typer.Option(metavar="IMAGE", help="A bad example. Repeat for more.")] = None,
    json: Json = False,
) -> None:
    """Find the pictures most like IMAGE."""
    with working() as progress:
        hits = cbir_core.Collection(collection).search(
            image,
            method,
            k,
            rerank=rerank,
            exact=exact,
            region=region_from(region),
            right=right or (),
            wrong=wrong or (),
            progress=progress,
        )
    if json:
        keys = ("rank", "path", "distance", "label", "method", "nearer_than", "direct_rank")
        how = {"reranked": hits.reranked, "shortlisted": hits.shortlisted}
        print_json([{key: getattr(hit, key) for key in keys} | how for hit in hits])
    else:
        print(f"{counted(len(hits), 'result') if hits else 'No match'} by {hits.method}{', re-ranked' * hits.reranked}")
        if hits:
            rows = ((hit.rank, hit.distance, hit.nearer_than_text, hit.label, hit.path) for hit in hits)
            print_table(("rank", "distance", "nearer than", "label", "path"), rows)
    if hits.shortlisted:
        remark("A shortlist stood in for the full scan. Add --exact to scan everything.")
    remark(*hits.notes)


@commands.command()
def explain(
    query: Image,
    target: Image,
    method: Annotated[str | None, typer.Option(metavar="M", help="One of `cbir methods`. Default: hiremath.")] = None,
    region: RegionText = None,
    json: Json = False,
) -> None:
    """Show the parts of the distance from QUERY to TARGET."""
    with working():
        found = cbir_core.explain(query, target, method, region_from(region))
    if json:
        print_json({"method": found.method, "distance": found.distance, "parts": [asdict(p) for p in found.parts]})
        return
    rows = [
        (part.name, part.distance, " ".join(f"{pair.query_tile}→{pair.target_tile}" for pair in part.pairs))
        for part in found.parts
    ]
    header = ("part", "distance", "tiles, in the order matched" if any(row[2] for row in rows) else "")
    print_table(header, [*rows, (f"total ({found.method})", found.distance, "")])


@commands.command()
def evaluate(
    collection: Name, method: MethodName = None, rerank: Rerank = None, queries: Queries = None, json: Json = False
) -> None:
    """Measure precision, mAP and ANMRR, by the labels."""
    with working() as progress:
        found = cbir_core.Collection(collection).evaluate(method, rerank=rerank, queries=queries, progress=progress)
    if json:
        print_json(found.as_json())
    else:
        print(f"{found.method}{', re-ranked' * found.reranked}, searching with {counted(found.queries, 'picture')}")
        figures = [*found.classes.items(), ("(all)", found)]
        rows = ((label, f.p_at_1, f.p_at_20, f.p_at_100, f.map, f.anmrr) for label, f in figures)
        print_table(("label", "P@1", "P@20", "P@100", "mAP", "ANMRR"), rows)
    remark(*found.notes)


@commands.command()
def claims(collection: Name, queries: Queries = None, json: Json = False) -> None:
    """Test the two papers' claims, by the labels."""
    from cbir_core.evaluation.claims import CLAIMS

    with working() as progress:
        findings = cbir_core.Collection(collection).claims(queries=queries, progress=progress)
    if json:
        print_json([asdict(finding) for finding in findings])
        return
    rows = ((f.claim, f.comparison, f.measure, f.difference, f.low, f.high, f.verdict) for f in findings)
    print_table(("claim", "comparison", "measure", "difference", "95% from", "to", "verdict"), rows)
    print("", *(f"{number}. {claim}." for number, claim in CLAIMS.items()), sep="\n")


@commands.command()
def duplicates(
    collection: Name,
    json: Json = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV instead of a table.")] = False,
) -> None:
    """List identical files and edited copies. Nothing is deleted."""
    from cbir_core.search.duplicates import as_json, as_rows

    with working() as progress:
        groups = cbir_core.Collection(collection).duplicates(progress)
    rows = as_rows(groups)
    if json:
        print_json(as_json(groups))
    elif csv:
        sys.stdout.buffer.write(to_csv(rows))
    else:
        print(f"{counted(len(groups), 'group')} of copies, each with its best first" if groups else "No copies")
        if groups:
            header = ("group", "kind", "width", "height", "bytes", "present", "path")
            print_table(header, ([row[key] for key in header] for row in rows))
