"""What the LPR-MLP paper leaves open, with our choices. ``--set`` changes each."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, FiniteFloat, PositiveInt

type Method = Literal["auto", "paper"]
type PictureKind = Literal["lbp", "deep"]


@dataclass(frozen=True)
class Settings:
    """`too_low` is for ``auto``, `regions` and `patterns` for all, and the rest for ``paper``."""

    too_low: Annotated[FiniteFloat, Field(ge=0, le=1)] = 0.1
    """The share of rows from level 3 up that validation may grade two or more too low."""
    regions: Annotated[int, Field(ge=1, le=6)] = 3
    patterns: Literal["uniform", "rotation_invariant"] = "uniform"
    histograms: Literal["root", "plain"] = "root"
    """Whether PCA takes the square root of each pattern's share, which evens out their noise."""
    components: PositiveInt = 100
    neighbours: PositiveInt = 10
    weather_kept: PositiveInt = 6
    mechanical_kept: PositiveInt = 8
    threshold: FiniteFloat | None = None
    """If set, features are kept by this ReliefF weight and not by count."""
    discrete: str = ""
    """Features that are only equal or not, with commas between them."""
    hidden: Annotated[int, Field(ge=1, le=4096)] = 100
    epochs: Annotated[int, Field(ge=1, le=100_000)] = 200
    penalty: Annotated[FiniteFloat, Field(ge=0)] = 0.1


@dataclass(frozen=True)
class Recipe:
    """How a health model is made."""

    method: Method
    pictures: PictureKind
    settings: Settings
    seed: int

    @property
    def descriptors(self) -> list[str]:
        """What is taken from each picture."""
        if self.method == "paper":
            return ["lbp"]
        return ["lbp", "colour", "deep"] if self.pictures == "deep" else ["lbp", "colour"]
