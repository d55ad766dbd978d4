"""The options that several commands share."""

from typing import Annotated

import typer

Name = Annotated[
    str, typer.Option("--collection", "-c", metavar="NAME", help="A collection's name, or a path ending in .duckdb.")
]
MethodName = Annotated[str | None, typer.Option(metavar="M", help="One of `cbir methods`. Default: the collection's.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Rerank = Annotated[
    bool | None, typer.Option("--rerank/--no-rerank", help="Re-rank by diffusion. Default: on for classic and deep.")
]
RegionText = Annotated[
    str | None, typer.Option("--region", metavar="X,Y,W,H", help="A part of the query, in pixels of the upright photo.")
]
Queries = Annotated[
    int | None, typer.Option(metavar="N", help="Search with an even sample of N pictures. Default: all, up to 10,000.")
]


def new_program(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )


def region_from(text: str | None) -> tuple[int, int, int, int] | None:
    from cbir_core.images import parse_region

    return None if text is None else parse_region(text)
