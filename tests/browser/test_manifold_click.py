import numpy as np
from playwright.sync_api import expect

from brainviz import paths
from brainviz.runs.run import open_run
from brainviz.runs.tables import read_table


def test_a_point_opens_that_persons_stage_map_and_neighbours(dashboard):
    scans = open_run(paths.PRETRAINED / "structural").table("coordinates")
    scan, others = scans.loc[scans["pc1"].idxmax()], scans.drop(scans["pc1"].idxmax())
    dashboard.open("manifold")
    boxes = [point.bounding_box() for point in dashboard.figure("manifold").locator(".xy .scatterlayer .point").all()]
    centres = [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in boxes]
    dashboard.click_at(*max(centres))

    dialog = dashboard.page.get_by_role("dialog")
    expect(dialog).to_contain_text(scan["participant_id"])
    expect(dashboard.figure("scan-stage")).to_contain_text(f"{scan['p_MCI']:.0%}")
    expect(dashboard.figure("scan-deviation").locator("image")).to_have_count(8)  # four views, each with its shading
    with dashboard.page.expect_download() as download:
        dialog.get_by_role("button", name="Neighbours").click()
    nearest = np.hypot(others["pc1"] - scan["pc1"], others["pc2"] - scan["pc2"]).nsmallest(5).index
    assert list(read_table(download.value.path())["participant_id"]) == list(others.loc[nearest, "participant_id"])
