#!/usr/bin/env python3
"""Write inference/quant/code_books.cpp from the gguf package. The code books are part of the IQ formats."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from gguf import quants

OUTPUT = Path(__file__).parent.parent.parent / "inference/quant/code_books.cpp"
BOOKS: dict[str, Any] = {
    "kIq1Book": quants.IQ1_S,
    "kIq2XxsBook": quants.IQ2_XXS,
    "kIq2XsBook": quants.IQ2_XS,
    "kIq2SBook": quants.IQ2_S,
    "kIq3XxsBook": quants.IQ3_XXS,
    "kIq3SBook": quants.IQ3_S,
}
PER_LINE = 9


def entries(kind: Any) -> list[int]:
    kind.init_grid()
    rows = [[kind.grid_map.index(int(value)) for value in row] for row in kind.grid.reshape(kind.grid_shape)]
    return [sum(level << (8 * (i % 4) + 4 * (i // 4)) for i, level in enumerate(row)) for row in rows]


def main() -> None:
    lines = ["// Written by tests/oracles/make_code_books.py.", "", '#include "inference/quant/code_books.h"', ""]
    lines += ["namespace dray {", "", "// clang-format off"]
    for name, kind in BOOKS.items():
        words = [f"0x{entry:08X}," for entry in entries(kind)]
        lines.append(f"constexpr uint32_t {name}[{len(words)}] = {{")
        lines += ["    " + " ".join(words[at : at + PER_LINE]) for at in range(0, len(words), PER_LINE)]
        lines.append("};")
    lines += ["// clang-format on", "", "constexpr ShiftedBook kIq1ShiftedBook = shifted(kIq1Book);"]
    OUTPUT.write_text("\n".join([*lines, "", "}  // namespace dray", ""]))


if __name__ == "__main__":
    main()
