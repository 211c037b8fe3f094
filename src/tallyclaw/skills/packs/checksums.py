"""The list of checksums inside a pack, in the form that `sha256sum -c` reads."""

from collections.abc import Iterable

from tallyclaw.errors import UsageError
from tallyclaw.skills.skill import Skill
from tallyclaw.wording import quoted

CHECKSUMS_FILE = "tallyclaw-pack.sha256"
LARGEST_LIST = 8 * 1024**2


def checksums_of(skills: Iterable[Skill]) -> bytes:
    return "".join(f"{digest}  {path}\n" for path, digest in _digests(skills).items()).encode()


def check_contents(skills: Iterable[Skill], checksums: bytes) -> None:
    lines = (line.partition("  ") for line in checksums.decode(errors="replace").split("\n") if line.strip())
    listed, found = {path.rstrip("\r"): digest for digest, _, path in lines}, _digests(skills)
    for path in sorted({*listed, *found}):
        if listed.get(path) != found.get(path):
            change = "added" if path not in listed else "removed" if path not in found else "changed"
            raise UsageError(
                f"{quoted(path, 200)} was {change} after the pack was made, so nothing is imported. "
                f"If that was meant, take {CHECKSUMS_FILE} out of it."
            )


def _digests(skills: Iterable[Skill]) -> dict[str, str]:
    return {f"{skill.name}/{path}": digest for skill in skills for path, digest in skill.digests.items()}
