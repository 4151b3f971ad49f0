#!/usr/bin/env python3
"""Compare `dray encode` with transformers, on a real SmolVLM at full detail.

    check_vision.py CHECKPOINT PICTURE... [--projector FILE]

Exits with 1 unless every token's cosine is above --least. Needs torch, transformers and Pillow.
"""

from __future__ import annotations

import argparse
import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("pictures", type=Path, nargs="+")
    parser.add_argument("--dray", type=Path, default=Path("build/dray"))
    parser.add_argument("--projector", help="for Dray, in place of the checkpoint's encoder")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--least", type=float, default=0.999)
    args = parser.parse_args()

    sys.path.append(str(Path(__file__).parent.parent / "oracles"))
    oracle = importlib.import_module("vision_reference")
    model = oracle.load_model(args.checkpoint)
    processor = oracle.idefics3_processor(args.checkpoint, model).image_processor
    flags = ["--device", args.device, *(["--projector", args.projector] if args.projector else [])]
    met = True
    for picture in args.pictures:
        with tempfile.TemporaryDirectory() as scratch:
            rows = Path(scratch) / "rows.npy"
            command = [args.dray, "encode", args.checkpoint, "--image", picture, "--output", rows, *flags]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            ours = torch.from_numpy(np.load(rows))
        theirs = oracle.embeddings(model, processor, Image.open(picture))
        least = float(torch.cosine_similarity(ours.double(), theirs.double()).min())
        print(f"{picture.name}: {len(ours)} tokens, least cosine {least:.7f}", flush=True)
        met &= least > args.least
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
