"""Makes a human walk and a dog, retargets one onto the other, and draws both."""

from matplotlib.animation import PillowWriter
from matplotlib.figure import Figure

from sata_blender import api
from sata_blender.backend.evaluation.contact_sheet import draw_pose
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core.clip import Clip
from sata_blender.motion.files import bvh
from sata_blender.motion.procedural.gaits import Gait, animate_gait
from sata_blender.motion.procedural.skeletons import dog, human

from .blenders import ROOT

FOLDER = ROOT / "demo"


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    walk, rig, result = (FOLDER / f"{name}.bvh" for name in ("human_walk", "dog", "dog_walk"))
    walker = Rig.of(human())
    bvh.write(walk, bvh.from_clip(walker.write(animate_gait(walker.body, Gait(), cycles=3))))
    bvh.write(rig, bvh.from_clip(Clip.at_rest(dog())))
    print(f"Wrote {result}", *api.retarget(walk, rig).save(result).report, sep="\n  ")

    clips = {"Source": bvh.read(walk).clip(), "Retargeted": bvh.read(result).clip()}
    motions = {title: Rig.of(clip).read(clip) for title, clip in clips.items()}
    figure = Figure(figsize=(7, 3.5), layout="constrained")
    panes, writer, picture = figure.subplots(1, 2), PillowWriter(fps=30), result.with_suffix(".gif")
    with writer.saving(figure, picture, dpi=80):
        for frame in range(len(clips["Source"]) - 1):
            for axes, (title, motion) in zip(panes, motions.items(), strict=True):
                axes.clear()
                axes.set_title(title)
                draw_pose(axes, motion, frame)
            writer.grab_frame()
    print(f"Wrote {picture}")


if __name__ == "__main__":
    main()
