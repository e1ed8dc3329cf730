#!/usr/bin/env python3
"""Lists the authors and licences of cur's crates, from `cargo metadata` on standard input."""

import json
import re
import sys
from typing import Any

HEADING = """\
cur's source package bundles these Rust crates, in src/vendor.tar.xz. Each belongs to its authors,
and is used under the licence that is named here."""


def describe(crate: dict[str, Any]) -> str:
    name = crate["name"]
    if not crate["license"]:
        sys.exit(f"The crate {name} names no licence, so it cannot be bundled.")
    authors = [re.sub(r"\s*<.*>", "", author) for author in crate["authors"]]
    lines = [
        f"{name} {crate['version']}",
        f"  Authors: {', '.join(filter(None, authors)) or f'the contributors to {name}'}",
        f"  Licence: {crate['license']}",
    ]
    if crate["repository"]:
        lines.append(f"  Source: {crate['repository']}")
    return "\n".join(lines)


def main() -> None:
    crates = [crate for crate in json.load(sys.stdin)["packages"] if crate["source"]]
    text = "\n\n".join([HEADING, *map(describe, crates)])
    sys.stdout.buffer.write(f"{text}\n".encode())


if __name__ == "__main__":
    main()
