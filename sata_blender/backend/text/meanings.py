"""From free text about a joint to its role."""

from collections.abc import Sequence

from ...errors import SataError
from ...motion.core.roles import Role
from ...paths import WEIGHTS
from .embeddings import Embedder
from .role_classifier import RoleClassifier


def read_meanings(sentences: Sequence[str], embed: Embedder) -> dict[str, Role]:
    embedded = embed(sentences)
    roles = dict(
        zip(embedded, RoleClassifier.load(WEIGHTS).read(list(embedded.values())), strict=True)
    )
    for text, role in roles.items():
        if not role.chain:
            raise SataError(
                f'"{text}" names no part of a body: say what it is, such as "left arm".'
            )
    return roles
