"""The meaning of a grid."""

from typing import NamedTuple


class Axis(NamedTuple):
    """What the grid of a curve stands for, as plots should show it.

    Parameters
    ----------
    title, unit : str
        Such as "Wavelength" and "nm".
    falling : bool
        Whether the field draws it from high to low, as it does wavenumbers.
    value_unit : str
        The unit of the curve's values, such as "mV".
    """

    title: str = ""
    unit: str = ""
    falling: bool = False
    value_unit: str = ""
