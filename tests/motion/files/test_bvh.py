import re
from dataclasses import replace

import numpy as np
import pytest

from sata_blender.errors import SataError
from sata_blender.motion.core import quat
from sata_blender.motion.core.clip import Clip
from sata_blender.motion.files import bvh
from sata_blender.motion.procedural.skeletons import creature, dog, human
from tests.support import SHARED, along_one_axis, needs_shared, walk

TINY = """HIERARCHY
ROOT hip
{
 OFFSET 0 0 0
 CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
 JOINT knee
 {
  OFFSET 0 -2 0
  CHANNELS 3 Zrotation Xrotation Yrotation
  End Site
  {
   OFFSET 0 -1 0
  }
 }
}
MOTION
Frames: 2
Frame Time: 0.04
0 3 0 0 0 0 0 0 0
1 3 0 90 90 0 0 0 90
"""


@pytest.fixture
def reread(tmp_path):
    def read(content):
        path = tmp_path / "take.bvh"
        if isinstance(content, bvh.Bvh):
            bvh.write(path, content)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return bvh.read(path)

    return read


@pytest.fixture
def text(tmp_path):
    bvh.write(tmp_path / "clean.bvh", bvh.from_clip(walk(cycles=1)))
    return (tmp_path / "clean.bvh").read_text()


def same_motion(one, other):
    order = [
        one.skeleton.names.index(name)
        for name in other.skeleton.names
        if name in one.skeleton.names
    ]
    shared = [
        index for index, name in enumerate(other.skeleton.names) if name in one.skeleton.names
    ]
    return len(shared) > 10 and np.allclose(
        one.positions[:, order], other.positions[:, shared], atol=1e-4
    )


def test_channels_turn_in_the_order_that_they_are_listed(reread):
    file = reread(TINY)
    positions = quat.rotate(quat.inverse(file.to_z_up), file.clip().positions)
    assert np.allclose(positions[1], [(1, 3, 0), (1, 3, -2), (1, 3, -3)])
    assert file.clip().fps == 25


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\t", "  ").replace("\n", "  \n\n"),
        lambda text: re.sub(r"\n\s*{", " {", text),
        lambda text: text.replace("End Site", "End site").replace("rotation", "ROTATION"),
        lambda text: text.rstrip("\n"),
        lambda text: text.replace("End Site", "EndSite"),
        lambda text: text.replace("Frame Time", "FrameTime"),
        lambda text: "# exported by hand\n" + text.replace("MOTION\n", "MOTION\n// take 1\n"),
        lambda text: text + "\x1a",
    ],
)
def test_a_file_saved_another_way_reads_the_same(reread, text, resave):
    assert same_motion(reread(resave(text)).clip(), walk(cycles=1))


@pytest.mark.parametrize("encoding", ["utf-8", "shift_jis"])
def test_names_with_spaces_and_in_any_encoding_are_written_back(reread, text, tmp_path, encoding):
    name = "Bip01 左 ボーン マ".encode(encoding)
    bvh.write(tmp_path / "out.bvh", reread(text.encode().replace(b"thigh.L", name)))
    assert b"JOINT " + name + b"\n" in (tmp_path / "out.bvh").read_bytes()


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "shift_jis_names",
        "endsite_in_one_word",
        "frametime_in_one_word",
        "leading_comment",
        "trailing_ctrl_z",
    ],
)
def test_other_tools_files_give_the_same_motion(name):
    one, other = (bvh.read(SHARED / f"cases/bvh/{each}.bvh").clip() for each in (name, "clean"))
    assert np.array_equal(one.positions, other.positions)


@pytest.mark.parametrize("order", ["XYZ", "YXZ", "ZYX", "YZX"])
@pytest.mark.parametrize("positions_last", [False, True])
def test_any_channel_order_and_six_channels_on_every_joint(reread, order, positions_last):
    clip, file = walk(cycles=1), bvh.from_clip(walk(cycles=1))
    groups = [[f"{axis}position" for axis in "XYZ"], [f"{axis}rotation" for axis in order]]
    channels = groups[positions_last] + groups[not positions_last]
    joints = [
        joint if joint.is_site else replace(joint, channels=channels) for joint in file.joints
    ]
    empty = np.zeros((0, sum(len(joint.channels) for joint in joints)))
    assert same_motion(reread(bvh.Bvh("", joints, empty, 1).with_clip(clip, 1 / 30)).clip(), clip)


def z_up_file(clip):
    file = bvh.from_clip(clip)
    joints = [
        replace(j, offset=offset)
        for j, offset in zip(file.joints, clip.skeleton.offsets, strict=True)
    ]
    file = bvh.Bvh("", joints, file.values[:0], 1)
    file.__dict__["to_z_up"] = quat.IDENTITY
    return file.with_clip(clip, 1 / 30)


@pytest.mark.parametrize("save", [bvh.from_clip, z_up_file])
@pytest.mark.parametrize(
    "make",
    [
        lambda: walk(cycles=1),
        lambda: walk(dog(), cycles=1),
        lambda: Clip.at_rest(human()),
        lambda: Clip.at_rest(dog()),
        lambda: Clip.at_rest(creature(np.random.default_rng(1), 4)),
        lambda: Clip.at_rest(creature(np.random.default_rng(1), 0)),
    ],
)
def test_y_up_and_z_up_are_told_apart(reread, save, make):
    clip = make()
    read = reread(save(clip)).clip()
    assert np.allclose(
        np.ptp(read.positions[0], axis=0), np.ptp(clip.positions[0], axis=0), atol=1e-4
    )


def test_up_is_found_from_the_frames_when_the_rest_pose_is_no_body(reread):
    clip = along_one_axis(walk(cycles=1))
    assert same_motion(reread(z_up_file(clip)).clip(), clip)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:-9], "cut short in frame 2"),
        (lambda text: text[:120], "cut short in the middle of its hierarchy"),
        (lambda text: text.replace("Frames: 2", "Frames: 5"), "5 frames but has 2"),
        (lambda text: text.replace("Frames: 2", "Frames: 1"), "1 frames but has 2"),
        (lambda text: text.replace("90 90", "nan 90"), "frame 2 has 'nan'"),
        (lambda text: text.replace("90 90", "90,5 90"), "frame 2 has '90,5'"),
        (lambda text: text.replace("0 3 0 0", "0 3 0"), "frame 1 has 8 values for 9 channels"),
        (lambda text: text.replace("0 -2 0", "0 inf 0"), "OFFSET line of knee"),
        (lambda text: text.replace("0.04", "0"), "frame time"),
        (lambda text: text.replace("3 Zrotation", "3 Wrotation"), "Wrotation"),
        (lambda text: text.replace("Frames: 2", "Frames: 2000000000"), "limit is 1,000,000"),
        (lambda text: text.replace("JOINT knee", "JOINT a {" * 5000), "limit is 4,000"),
        (lambda _: "", "HIERARCHY"),
        (lambda text: text.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(reread, damage, cause):
    with pytest.raises(SataError, match=rf"take\.bvh.*{re.escape(cause)}"):
        reread(damage(TINY))
