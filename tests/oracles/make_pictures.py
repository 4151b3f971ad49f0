"""Writes small picture files to tests/data/pictures, and what Pillow sees in them to expected.json there."""

import base64
import io
import json
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, PngImagePlugin

OUTPUT = Path(__file__).parent.parent / "data/pictures"
RANDOM = np.random.default_rng(1)
ORIENTATION = 274


def corners(width: int, height: int) -> Image.Image:
    """Red and green above blue and yellow."""
    colours = np.array([[(220, 30, 30), (30, 200, 30)], [(30, 30, 220), (230, 230, 30)]], np.uint8)
    return Image.fromarray(colours).resize((width, height), Image.Resampling.NEAREST)


def noise(mode: str, width: int = 11, height: int = 7) -> Image.Image:
    return Image.frombytes(mode, (width, height), RANDOM.bytes(width * height * 4))


def saved(image: Image.Image, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def exif(orientation: int, endian: str = "<") -> bytes:
    tags = Image.Exif()
    tags.endian = endian
    tags[271] = "Maker"
    tags[ORIENTATION] = orientation
    return bytes(tags.tobytes())


def png_chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def handmade_png(samples: np.ndarray, interlaced: bool) -> bytes:
    """RGBA, in the forms that Pillow reads but does not write."""
    adam7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]
    passes = [samples[y::down, x::across] for x, y, across, down in adam7] if interlaced else [samples]
    rows = b"".join(b"\0" + row.tobytes() for each in passes for row in each)
    header = struct.pack(">IIBBBBB", samples.shape[1], samples.shape[0], samples.itemsize * 8, 6, 0, 0, interlaced)
    chunks = [(b"IHDR", header), (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)


def jpegs() -> dict[str, bytes]:
    photo = noise("RGB", 19, 17)
    cmyk = saved(noise("CMYK"), "JPEG")
    transform = cmyk.index(b"Adobe") + 11
    files = {
        "baseline.jpg": saved(photo, "JPEG"),
        "progressive.jpg": saved(photo, "JPEG", progressive=True),
        "grey.jpg": saved(noise("L"), "JPEG", optimize=True),
        "cmyk.jpg": cmyk,
        "ycck.jpg": cmyk[:transform] + b"\2" + cmyk[transform + 1 :],
    }
    for turn in range(1, 9):
        tags = exif(turn, "<>"[turn % 2])
        files[f"turned-{turn}.jpg"] = saved(corners(64, 32), "JPEG", exif=tags, optimize=True)
    return files


def pngs() -> dict[str, bytes]:
    hidden = noise("RGBA")
    hidden.putalpha(0)
    hidden.paste((0, 0, 0, 255), (2, 2, 8, 4))
    tall = corners(5, 70)
    tall.paste(noise("RGB", 3, 4), (0, 30))
    plain = saved(tall, "PNG")
    text = PngImagePlugin.PngInfo()
    text.add_text("Raw profile type exif", f"\nexif\n{len(exif(7)):8}\n{exif(7).hex()}\n", zip=True)
    return {
        "dot.png": saved(noise("RGB", 1, 1), "PNG"),
        "alpha.png": saved(noise("RGBA", 24, 16), "PNG"),
        "hidden.png": saved(hidden, "PNG"),
        "bilevel.png": saved(noise("1"), "PNG"),
        "grey-alpha.png": saved(noise("LA"), "PNG"),
        "grey-16.png": saved(noise("I;16"), "PNG"),
        "palette.png": saved(noise("RGBA").quantize(16), "PNG"),
        "colour-key.png": saved(corners(6, 4), "PNG", transparency=(220, 30, 30)),
        "alpha-16.png": handmade_png(RANDOM.integers(0, 1 << 16, (7, 11, 4)).astype(">u2"), False),
        "interlaced.png": handmade_png(np.array(noise("RGBA")), True),
        "turned-early.png": saved(tall, "PNG", exif=exif(6)),
        "turned-late.png": plain[:-12] + png_chunk(b"eXIf", exif(3)[6:]) + plain[-12:],
        "turned-in-text.png": saved(tall, "PNG", pnginfo=text),
    }


def others() -> dict[str, bytes]:
    frames = {"save_all": True, "append_images": [noise("RGB")]}
    flag = corners(32, 16)
    veiled = flag.copy()
    veiled.putalpha(Image.linear_gradient("L").resize(flag.size))
    deep = pillow_heif.from_bytes("RGB;16", flag.size, (np.array(flag).astype("<u2") * 257).tobytes())
    deep.save(ten_bits := io.BytesIO(), chroma=444)
    return {
        "lossy.webp": saved(noise("RGB"), "WEBP"),
        "lossless-webp.jpg": saved(noise("RGB"), "WEBP", lossless=True),
        "alpha.webp": saved(noise("RGBA"), "WEBP", lossless=True),
        "animated.webp": saved(noise("RGB"), "WEBP", lossless=True, **frames),
        "turned.webp": saved(corners(6, 4), "WEBP", lossless=True, exif=exif(6)),
        "turned-prefixed.webp": saved(corners(6, 4), "WEBP", lossless=True, exif=b"Exif\0\0" + exif(8)),
        "animated.gif": saved(noise("RGB"), "GIF", **frames),
        "transparent.gif": saved(noise("RGB").quantize(4), "GIF", transparency=1),
        "colour.bmp": saved(noise("RGB"), "BMP"),
        "palette.bmp": saved(noise("RGB").quantize(8), "BMP"),
        "pages.tif": saved(noise("RGB"), "TIFF", compression="tiff_lzw", **frames),
        "alpha.tif": saved(noise("RGBA"), "TIFF"),
        "cmyk.tif": saved(noise("CMYK"), "TIFF"),
        "grey-16.tif": saved(noise("I;16"), "TIFF"),
        **{f"turned-{turn}.tif": saved(corners(6, 4), "TIFF", tiffinfo={ORIENTATION: turn}) for turn in (3, 6, 7)},
        "plain.heic": saved(flag, "HEIF", chroma=444),
        "alpha.heic": saved(veiled, "HEIF", chroma=444),
        "ten-bits.heic": ten_bits.getvalue(),
        **{f"turned-{turn}.heic": saved(flag, "HEIF", chroma=444, exif=exif(turn)) for turn in (2, 6, 7)},
        "plain.avif": saved(flag, "AVIF", subsampling="4:4:4"),
        "alpha.avif": saved(veiled, "AVIF", subsampling="4:4:4"),
        **{f"turned-{turn}.avif": saved(flag, "AVIF", subsampling="4:4:4", exif=exif(turn)) for turn in (4, 8)},
    }


def seen(data: bytes) -> dict[str, object]:
    file = Image.open(io.BytesIO(data))
    image = ImageOps.exif_transpose(file)
    if image.mode == "I;16":  # Pillow would clip it to 255
        image = Image.fromarray((np.array(image) >> 8).astype(np.uint8))
    flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    pixels = flat.tobytes()
    return {
        "format": str(file.format).lower().replace("heif", "heic"),
        "size": flat.size,
        "pixels": base64.b64encode(struct.pack(">I", len(pixels)) + zlib.compress(pixels)).decode(),  # for qUncompress
    }


def main() -> None:
    pillow_heif.register_heif_opener()
    OUTPUT.mkdir(exist_ok=True)
    files = jpegs() | pngs() | others()
    for name, data in files.items():
        (OUTPUT / name).write_bytes(data)
    lines = [f"{json.dumps(name)}: {json.dumps(seen(data))}" for name, data in files.items()]
    (OUTPUT / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
