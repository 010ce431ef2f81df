import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from brainviz.atlas import ATLASES, NETWORKS, Atlas, load_atlas
from brainviz.atlas.names import side_in_name
from brainviz.atlas.surface import vertex_regions
from brainviz.errors import InputError


def table(names, x, **columns):
    return pd.DataFrame({"name": names, "x": x, "y": 0, "z": 0, **columns})


@pytest.mark.parametrize(("name", "size"), [("Schaefer-100", 100), ("Destrieux-148", 148)])
def test_bundled_regions_are_named_and_lie_on_their_side(name, size):
    atlas = load_atlas(name)
    regions = atlas.regions
    assert (atlas.name, len(atlas)) == (name, size)
    assert list(regions) == ["region", "name", "atlas_label", "hemisphere", "network", "x", "y", "z"]
    assert list(regions["region"]) == list(regions.index + 1)
    assert regions["name"].is_unique and regions["atlas_label"].is_unique
    assert list(regions["hemisphere"]) == ["L"] * (size // 2) + ["R"] * (size // 2)
    assert ((regions["x"] < 0) == (regions["hemisphere"] == "L")).all()
    assert (regions["name"].str.split().str[0] == regions["hemisphere"].map({"L": "Left", "R": "Right"})).all()


def test_schaefer_has_the_published_networks_and_anatomical_names():
    atlas = load_atlas("Schaefer-100")
    assert atlas.networks == tuple(NETWORKS)
    assert list(atlas.regions["network"].value_counts()[list(NETWORKS)]) == [17, 14, 15, 12, 5, 13, 24]
    by_label = atlas.regions.set_index("atlas_label")
    assert by_label.loc["7Networks_LH_Vis_1", "name"] == "Left parahippocampal cortex"
    assert by_label.loc["7Networks_RH_Vis_1", "name"] == "Right parahippocampal cortex"


def test_destrieux_skips_the_medial_wall_and_has_no_networks():
    atlas = load_atlas("Destrieux-148")
    assert list(atlas.regions["atlas_label"][[29, 41, 74]]) == [
        "lh_G_precuneus",
        "lh_Pole_occipital",
        "rh_G_and_S_frontomargin",
    ]
    assert atlas.networks == ()
    assert set(atlas.regions["network"]) == {""}


def test_unknown_atlas_lists_the_known_ones():
    with pytest.raises(InputError, match="Schaefer-100 or Destrieux-148"):
        load_atlas("AAL")
    assert vertex_regions("Custom") is None


@pytest.mark.parametrize("name", ATLASES)
def test_surface_labels_lie_at_their_regions(name):
    from nilearn.datasets import load_fsaverage

    pial = load_fsaverage("fsaverage5")["pial"].parts
    points = np.concatenate([pial["left"].coordinates, pial["right"].coordinates])
    atlas, labels = load_atlas(name), vertex_regions(name)
    assert set(labels[:10242]) == {0, *range(1, len(atlas) // 2 + 1)}
    assert set(labels[10242:]) == {0, *range(len(atlas) // 2 + 1, len(atlas) + 1)}
    centres = np.array([points[labels == region].mean(axis=0) for region in atlas.regions["region"]])
    assert np.median(np.linalg.norm(centres - atlas.coordinates, axis=1)) < 6


def test_a_users_names_get_a_side_and_become_unique():
    names = ["Insula", "Insula", "Insula", "Brain stem", "Left Thalamus", "Left Insula 1"]
    given = table(names, [-35, 35, -40, 0.5, -1, -38]).set_axis([9, 8, 7, 6, 5, 4])
    regions = Atlas.from_table(given).regions
    expected = ["Left Insula 2", "Right Insula", "Left Insula 3", "Brain stem", "Left Thalamus", "Left Insula 1"]
    assert list(regions["name"]) == expected
    assert list(regions["atlas_label"]) == names
    assert list(regions["hemisphere"]) == ["L", "R", "L", "", "L", "L"]
    assert list(regions.index) == list(range(6))
    assert (regions.dtypes == load_atlas("Schaefer-100").regions.dtypes).all()


@pytest.mark.parametrize(
    ("name", "side"),
    [("Precentral_L", "L"), ("ctx-rh-cuneus", "R"), ("LeftCaudate", "L"), ("PFCl", ""), ("Bright spot", "")],
)
def test_side_is_read_from_whole_words(name, side):
    assert side_in_name(name) == side


@pytest.mark.parametrize(
    ("networks", "order"),
    [(["DMN", None, "VIS"], ("VIS", "DMN")), (["DMN", "Thalamus", "VIS"], ("DMN", "Thalamus", "VIS")), ([""] * 3, ())],
)
def test_network_order(networks, order):
    assert Atlas.from_table(table(list("abc"), 9, network=networks)).networks == order


def test_atlases_compare_by_content():
    assert Atlas.from_table(table(["a"], 9)) == Atlas.from_table(table(["a"], 9)) != Atlas.from_table(table(["a"], -9))


def test_loading_an_atlas_imports_no_heavy_library():
    code = (
        "import sys, brainviz.atlas.surface as s; s.vertex_regions('Schaefer-100');"
        "print(sorted({'nilearn', 'scipy', 'torch'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
