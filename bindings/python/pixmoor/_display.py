"""Renders arrays as PNG images for Jupyter."""

import pixmoor

LONGEST_SIDE = 1600


def png(array: pixmoor.DeviceArray) -> bytes | None:
    """Returns None unless the array is an image. Types other than uint8 are scaled by their min and max."""
    if array.size == 0 or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))):
        return None
    if array.dtype != "uint8":
        array = pixmoor.convert(array, "float32")
        lows, highs = pixmoor.summarise(array).numpy().reshape(4, -1)[:2].tolist()
        scale = 255 / (max(highs) - min(lows) or 1)
        array = pixmoor.convert(array, "uint8", scale=scale, offset=-min(lows) * scale)
    height, width = array.shape[:2]
    if (factor := LONGEST_SIDE / max(width, height)) < 1:
        size = max(1, round(width * factor)), max(1, round(height * factor))
        array = pixmoor.resize(array, size, interpolation="area")
    return pixmoor.encode_image(".png", array)
