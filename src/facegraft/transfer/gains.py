"""Change the levels of a row of pixels as skin would show the change. For use inside kernels."""

import numpy as np

from facegraft.arrays import Floats, Pixels, Scalar
from facegraft.kernels import inlined, kernel

# Hue is measured as red or blue less green, over luma. Unless a pixel was so already, it gets no
# less red than this share of the skin's, and no further in blue from the skin than this.
LEAST_REDNESS, BLUE_REACH = 0.75, 0.06


@kernel
def apply_gains(
    levels: Pixels, changes: Floats, skin: Floats, pedestal: Scalar, white: Scalar
) -> None:
    """In place. `changes` holds the log of each gain, and what is added to redness and blueness.

    `skin` is its usual colour, with a luma of 1. What is lightened gains that colour, since a dark
    mole or crease would turn orange in its own.
    """
    zero, one = np.float32(0), np.float32(1)
    least_red, usual_blue = np.float32(LEAST_REDNESS) * (skin[0] - skin[1]), skin[2] - skin[1]
    for x in range(changes.shape[1]):
        red, green = np.float32(levels[3 * x]), np.float32(levels[3 * x + 1])
        blue, gain = np.float32(levels[3 * x + 2]), _exp(changes[0, x])
        luma = _luma(red, green, blue) + pedestal
        was_red, was_blue = (red - green) / luma, (blue - green) / luma
        own = min(gain, one) / gain
        redness = own * was_red + (one - own) * (skin[0] - skin[1]) + changes[1, x]
        blueness = own * was_blue + (one - own) * usual_blue + changes[2, x]
        # A lipstick that is taken off in bands would otherwise leave a green rim.
        redness = max(redness, min(was_red, least_red))
        blueness = max(blueness, min(was_blue, usual_blue - np.float32(BLUE_REACH)))
        blueness = min(blueness, max(was_blue, usual_blue + np.float32(BLUE_REACH)))
        luma *= gain
        new_green = luma * (one - _luma(redness, zero, blueness)) - pedestal
        levels[3 * x] = _below_white(red, new_green + luma * redness, white)
        levels[3 * x + 1] = _below_white(green, new_green, white)
        levels[3 * x + 2] = _below_white(blue, new_green + luma * blueness, white)


@inlined
def _luma(red: Scalar, green: Scalar, blue: Scalar) -> Scalar:
    return np.float32(0.299) * red + np.float32(0.587) * green + np.float32(0.114) * blue


@inlined
def _exp(power: Scalar) -> Scalar:
    """As (1 + x/8 + x²/128)⁸, which compiles to vectors."""
    eighth = power * np.float32(0.125)
    value = np.float32(1) + eighth + np.float32(0.5) * eighth * eighth
    value *= value
    value *= value
    return value * value


@inlined
def _below_white(old: Scalar, new: Scalar, white: Scalar) -> Scalar:
    """A level nears white ever more slowly, so that highlights keep their shape."""
    zero, one = np.float32(0), np.float32(1)
    overflow = max(new - old, zero) / (white - old + one)
    new = old + (new - old) / np.sqrt(one + overflow * overflow)
    return np.int32(min(max(new, zero), white) + np.float32(0.5))
