"""Draws what a tower's camera might see: one conductor against the sky."""

import numpy as np

from spanwatch.arrays import Pixels

HEIGHT, WIDTH = 120, 160
_PIXELS_A_MM = 0.42
_BARE_RADIUS_MM = 14
_FULL_DAY_LX = 20_000


def draw_conductor(
    random: np.random.Generator, *, radial_ice_mm: float, illuminance_lx: float, visibility_m: float
) -> Pixels:
    """Return a colour picture. Ice is lumpy and hides the strands; fog and dusk hide both."""
    down, along = np.indices((HEIGHT, WIDTH), np.float32)
    across = (
        down - HEIGHT * random.uniform(0.42, 0.58) - random.normal(0, 0.08) * (along - WIDTH / 2)
    )
    fog = float(np.exp(-visibility_m / 500))
    grey_sky, blue_sky = np.array([0.68, 0.70, 0.73]), np.array([0.42, 0.60, 0.88])
    sky = grey_sky + (blue_sky - grey_sky) * random.random() * (1 - fog)
    clouds = 0.05 * np.sin(along / random.uniform(15, 50) + down / random.uniform(10, 40))
    scene = sky + (clouds + 0.12 * down / HEIGHT)[..., None]

    lumps = np.interp(np.arange(WIDTH), np.linspace(0, WIDTH, 24), random.normal(1, 0.15, 24))
    sleeve = (_BARE_RADIUS_MM + radial_ice_mm * lumps) * _PIXELS_A_MM
    strands = 0.3 + 0.12 * np.sin(0.9 * along + 1.6 * across)
    ice = 0.85 + 0.07 * random.normal(size=across.shape) - 0.2 * (across / sleeve) ** 2
    opacity = 1 - np.exp(-radial_ice_mm / 3)
    for radius, shade, cover in (
        (_BARE_RADIUS_MM * _PIXELS_A_MM, strands, 1),
        (sleeve, ice, opacity),
    ):
        share = (np.clip(radius - np.abs(across) + 0.5, 0, 1) * cover * (1 - 0.8 * fog))[..., None]
        scene += share * (shade[..., None] - scene)

    daylight = min(illuminance_lx / _FULL_DAY_LX, 1) ** 0.3
    lamp = 0.35 * np.array([1, 0.85, 0.6]) * (1 - daylight)
    noise = random.normal(0, 0.006 + 0.015 * (1 - daylight), (HEIGHT, WIDTH, 1))
    return np.asarray(np.clip(255 * (scene * (daylight + lamp) + noise), 0, 255), np.uint8)
