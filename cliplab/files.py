"""Writing files so that an interruption never leaves half of one."""

import uuid
from pathlib import Path


def write_atomic(path: str | Path, content: bytes | str) -> None:
    """Replace ``path`` in one step, creating its folder if needed. Text is saved as UTF-8."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
