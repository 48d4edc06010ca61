"""One row for each bone, as the Joints panel and `sata describe` show it."""

from dataclasses import dataclass

from ..core.annotations import Annotation
from ..core.roles import CENTRE, Role, sentence
from . import Anatomy


@dataclass(frozen=True)
class Description:
    bone: str
    role: Role
    sentence: str
    origin: str  # automatic, gemini or user
    bears_weight: bool
    doubt: str
    annotation: Annotation

    @property
    def label(self) -> str:
        role = self.role
        chain = [role.side.replace(CENTRE, ""), role.chain, str(role.number or "")]
        name = " ".join(filter(None, chain)) + f", {role.part}" * bool(role.part)
        return "unused" if self.annotation.left_out else name


def describe(anatomy: Anatomy) -> list[Description]:
    skeleton, rows = anatomy.skeleton, []
    for joint, (name, role) in enumerate(zip(skeleton.names, anatomy.roles, strict=True)):
        note = skeleton.annotations.get(name, Annotation())
        origin = "automatic" if not note else note.origin if note.text else "user"
        bears_weight, doubt = joint in anatomy.bearing, anatomy.doubts.get(joint, "")
        rows.append(
            Description(name, role, note.text or sentence(role), origin, bears_weight, doubt, note)
        )
    return rows
