"""The tests' pictures, and what transformers makes of a picture."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoTokenizer, Idefics3ImageProcessorPil, Idefics3Processor

Size = tuple[int, int]

OUTPUT = Path(__file__).parent.parent / "data/vision"
SIZES: list[Size] = [(1, 1), (13, 15), (28, 28), (29, 27), (500, 500), (640, 480), (513, 2049), (1000, 251)]
SIZES += [(1792, 1792), (1806, 1792), (1920, 1080), (3024, 4032), (4000, 2), (2, 4000), (7169, 30), (30000, 1)]
SIZES += [(1170, 25000), (8000, 6000), (16320, 12240)]


def write_json(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value) + "\n")


def drawn(size: Size) -> Image.Image:
    """Slopes, a disc off the centre, and fine noise. tests/inference/vision/scene.h draws the same."""
    width, height = size
    y, x = np.mgrid[:height, :width]
    in_disc = (x - width // 3) ** 2 + (y - height // 3) ** 2 < (min(size) // 4) ** 2
    channels = [255 * x // width, np.where(in_disc, 255, 200 * y // height), (3 * x * x + 5 * x * y + 7 * y + 90) % 256]
    return Image.fromarray(np.stack(channels, -1).astype(np.uint8))


def load_model(folder: Path) -> Any:
    model, report = AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32, output_loading_info=True)
    if any(report.values()):
        raise ValueError(f"transformers did not take the checkpoint as it is: {report}")
    return model.requires_grad_(False)


def idefics3_processor(folder: Path, model: Any) -> Any:
    """With Pillow's filters, which the models were trained with."""
    vision = model.config.vision_config
    tile_rows = (vision.image_size // vision.patch_size // model.config.scale_factor) ** 2
    pictures = Idefics3ImageProcessorPil.from_pretrained(folder)
    return Idefics3Processor(pictures, AutoTokenizer.from_pretrained(folder), image_seq_len=tile_rows)


def embeddings(model: Any, image_processor: Any, picture: Image.Image, **settings: Any) -> torch.Tensor:
    """A row for each token."""
    inputs = image_processor([picture], return_tensors="pt", **settings)
    return torch.cat(list(model.model.get_image_features(**inputs).pooler_output))
