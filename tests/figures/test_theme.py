import numpy as np
import pytest

from brainviz.figures import theme


def luminance(colour):
    channels = np.array(list(bytes.fromhex(colour[1:]))) / 255
    return np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4) @ (
        0.2126,
        0.7152,
        0.0722,
    )


def contrast(first, second):
    low, high = sorted(map(luminance, (first, second)))
    return (high + 0.05) / (low + 0.05)


@pytest.mark.parametrize("colour", [theme.INK, theme.MUTED, theme.ACCENT, theme.CAUTION])
def test_text_is_legible_in_both_themes(colour):
    assert min(contrast(colour, "#ffffff"), contrast(theme.ON_DARK[colour], theme.DARK_PAPER)) >= 4.5


def test_networks_and_stages_show_on_dark_paper():
    colours = [*theme.YEO_COLOURS.values(), *theme.stage_colours(["HC", "SCI", "MCI", "AD"]).values()]
    assert min(contrast(theme.ON_DARK.get(colour, colour), theme.DARK_PAPER) for colour in colours) >= 3


@pytest.mark.parametrize("scale", [theme.IMPORTANCE_SCALE, theme.T_SCALE])
def test_a_scale_darkens_steadily_and_is_the_same_in_both_themes(scale):
    assert (np.diff([luminance(colour) for colour in scale]) < 0).all() and not set(scale) & set(theme.ON_DARK)
