import pytest

from sata_blender.motion.core.clip import Clip
from sata_blender.motion.files import bvh
from sata_blender.motion.procedural.skeletons import dog, human

from .support import walk


def pytest_configure(config):
    """Property tests are seeded and have no deadline. Blender's run loads no plugins."""
    if config.pluginmanager.has_plugin("hypothesispytest"):
        from hypothesis import settings

        settings.load_profile("ci")


@pytest.fixture(scope="session")
def network():
    from sata_blender.backend.network.inference import Network

    return Network()


@pytest.fixture(scope="session")
def move(network):
    """Retarget a clip onto a skeleton, or onto the rig of another clip."""
    from sata_blender.backend.network.priors import teachers_of
    from sata_blender.motion.body.rig import Rig
    from sata_blender.motion.core.options import Options
    from sata_blender.motion.retarget.pipeline import retarget

    def run(clip, target, **options):
        return retarget(
            clip, Rig.of(target), network, Options(**options), None, teachers_of(network)
        ).clip

    return run


@pytest.fixture
def files(tmp_path):
    (tmp_path / "clips").mkdir()
    for name, clip in (("walk", walk()), ("trot", walk(dog()))):
        bvh.write(tmp_path / "clips" / f"{name}.bvh", bvh.from_clip(clip))
    bvh.write(
        tmp_path / "tall.bvh", bvh.from_clip(Clip.at_rest(human(thigh=0.55, spine=2), fps=24))
    )
    return tmp_path
