from collections import Counter

import numpy as np
import pytest

from brainviz.atlas import Atlas
from brainviz.figures import selection
from brainviz.figures.edges import edge_brains
from brainviz.figures.networks import network_matrices
from brainviz.figures.panels import make_panels
from brainviz.figures.regions import region_brains, region_heatmap
from brainviz.figures.theme import YEO_COLOURS


def draw_edges(edges, atlas, panels, fdr=0.05, top=30):
    significant = selection.significant_edges(edges, atlas.regions, panels, fdr)
    return edge_brains(significant, atlas, panels, ("well", "ill"), top=top, title=""), significant


def lines_by_colour(figure):
    """Each edge is two points and a break, in each of two views."""
    counts = Counter()
    for trace in figure.select_traces({"name": "edges"}):
        counts[trace.line.color] += len(trace.x) // 3 // 2
    return counts


def words(figure):
    return " ".join(annotation.text for annotation in figure.layout.annotations)


@pytest.mark.parametrize(("fdr", "top", "drawn"), [(0.2, 30, 4), (0.05, 30, 3), (0.05, 2, 2), (0.001, 30, 0)])
def test_fewer_significant_edges_means_fewer_drawn(edges, atlas, panels, fdr, top, drawn):
    figure, _ = draw_edges(edges, atlas, panels, fdr, top)
    assert lines_by_colour(figure).total() == drawn
    assert "none significant" in words(figure)


def test_only_an_edge_within_a_network_takes_its_colour(edges, atlas, panels):
    counts = lines_by_colour(draw_edges(edges, atlas, panels)[0])
    assert counts.pop(YEO_COLOURS["VIS"]) == 1
    assert list(counts.values()) == [2] and not set(counts) & set(YEO_COLOURS.values())


def test_a_click_names_the_edge_under_the_pointer(edges, atlas, panels):
    figure, significant = draw_edges(edges, atlas, panels)
    (targets,) = figure.select_traces({"name": "targets"})
    assert {row for (row,) in targets.customdata} == set(significant.index)
    for (row,), hover in zip(targets.customdata, targets.hovertext, strict=True):
        assert f"t = {significant.at[row, 't']:.1f}" in hover


def test_an_atlas_without_networks_still_draws_its_edges(edges, atlas, panels):
    bare = Atlas(atlas.name, atlas.regions.assign(network=""))
    assert list(lines_by_colour(draw_edges(edges, bare, panels)[0]).values()) == [3]


def test_the_matrix_is_symmetric_and_blank_where_nothing_is_significant(edges, atlas, panels):
    networks = list(atlas.networks)
    significant = selection.significant_edges(edges, atlas.regions, panels, 0.05)
    cells = selection.network_means(significant, networks)
    first, second = network_matrices(cells, networks, panels, "").select_traces({"type": "heatmap"})
    assert networks == ["VIS", "DAN", "DMN"]
    np.testing.assert_array_equal(first.z, [[6, np.nan, 4], [np.nan] * 3, [4, np.nan, np.nan]])
    assert np.isnan(second.z).all()
    assert first.coloraxis == second.coloraxis
    assert list(selection.edges_between(significant, "DMN", "VIS")["t"]) == [5, -3]


def test_the_matrix_draws_with_no_significant_edge(edges, atlas, panels):
    cells = selection.network_means(selection.significant_edges(edges, atlas.regions, panels, 1e-9), ["VIS"])
    assert words(network_matrices(cells, ["VIS"], panels, "")).count("none significant") == 2


def test_the_heatmap_and_the_brain_show_the_same_top_regions(regions, atlas, panels):
    top = selection.top_regions(regions, atlas.regions, panels, 2)
    heatmap, brains = region_heatmap(top, panels), region_brains(top, panels)
    assert heatmap.layout.yaxis.ticktext[:2] == ("Left b", "Left a")
    np.testing.assert_allclose(heatmap.data[0].z, [[0.8, 0.9], [0.9, np.nan], [np.nan, 0.8]])
    dots = brains.data[-1].marker
    assert sorted(dots.color) == pytest.approx([0.8] * 4 + [0.9] * 4)
    assert (dots.cmin, dots.cmax) == (heatmap.data[0].zmin, heatmap.data[0].zmax)
    assert "18 months" in words(brains) and words(brains).count("chance?") == 1


def test_a_regions_name_stays_text(regions, edges, atlas, panels):
    top = selection.top_regions(regions, atlas.regions, panels, 6)
    for figure in (region_heatmap(top, panels), region_brains(top, panels), draw_edges(edges, atlas, panels, 0.2)[0]):
        text = str(figure.to_dict())
        assert "&lt;a href" in text and "<a href" not in text


def test_a_thin_stratum_gets_an_empty_panel(timesteps, regions, edges, atlas):
    panels = make_panels(timesteps.assign(group="F"), regions.assign(group="F"), ("F", "M"))
    assert [panel.analysed for panel in panels] == [True, True, False, False]
    assert words(draw_edges(edges.assign(group="F"), atlas, panels)[0]).count("too few people") == 2
