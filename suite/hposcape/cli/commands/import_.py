"""`hposcape import`: a table of results becomes scenario files."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hposcape.cli.output import ForceFlag, JsonFlag, print_json
from hposcape.cli.table_options import SourceArgument, TableFlags, read_source, with_table_flags

if TYPE_CHECKING:
    from hposcape.scenarios import Part


@with_table_flags
def command(
    source: SourceArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.h5", help="Where to write. Without it, nothing is written.")
    ] = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
    *,
    table: TableFlags,
) -> None:
    """Turn tuning results into a scenario file, and show what was understood.

    Each branch or --by group gets its own file, named like --out with the part's label. A search that
    is no grid gets FILE.grid.toml instead: a small grid around its best, for `hposcape collect`.
    """
    from hposcape.scenarios import InputError
    from hposcape.scenarios.support import atomic_path, check_writable

    if out is not None:
        check_writable(out, overwrite=force)
        if out.exists() and Path(source).exists() and out.samefile(source) and out.suffix != ".h5":
            raise InputError(f"--out {out} is the table itself; choose another name.")
    reading = read_source(source, table)
    targets = {} if out is None else _targets(out, reading.parts)
    for path in targets:
        check_writable(path, overwrite=force)
    for path, part in targets.items():
        if part.landscape is not None:
            part.landscape.save(path, overwrite=force)
        else:
            with atomic_path(path, overwrite=force) as scratch:
                scratch.write_text(part.next_grid or "", "utf-8")
    if as_json:
        print_json(reading.to_dict() | {"written": list(map(str, targets))})
        return
    print(reading, end="\n\n")
    for path, part in targets.items():
        print(
            f"Wrote {path}" + ("" if part.landscape else ": no scenario, but a grid for `hposcape collect`")
        )
    if not targets:
        print("Nothing was written" + ("; --out mine.h5 would." if out is None else ": there is no grid."))


def _targets(out: Path, parts: "tuple[Part, ...]") -> "dict[Path, Part]":
    """Return a distinct file for each part that has a landscape or a grid to offer."""
    targets: dict[Path, Part] = {}
    for number, part in enumerate(parts, 1):
        label = part.label.replace("|...", "")
        label = re.sub(r"[^\w.]+", "-", label).strip("-.")[:60] if len(parts) > 1 else ""
        stem = f"{out.stem}-{label}" if label else out.stem
        suffix = out.suffix if part.landscape else ".grid.toml"
        while any(path.name.casefold() == f"{stem}{suffix}".casefold() for path in targets):
            stem += f"-{number}"
        if part.landscape or part.next_grid:
            targets[out.with_name(stem + suffix)] = part
    return targets
