import pytest


@pytest.fixture(scope="session")
def network():
    from sata_blender.backend.network import Network

    return Network()


@pytest.fixture(scope="session")
def move(network):
    """Retarget a clip onto a skeleton, or onto the rig of another clip."""
    from sata_blender.motion.retarget import retarget
    from sata_blender.motion.rig import Rig

    return lambda clip, target, **options: retarget(clip, Rig.of(target), network, **options).clip
