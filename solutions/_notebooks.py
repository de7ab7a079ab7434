"""The exercise notebooks: what each says before its exercises, and runs after them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Notebook:
    title: str
    chapters: tuple[str, ...]  # file stems in book/
    introduction: str
    finale: str  # Markdown that introduces the ungraded cell
    finale_code: str


NOTEBOOKS = {
    "loss": Notebook("Exercises: the contrastive loss", ("contrastive_loss",), "", "", ""),
    "classifying": Notebook("Exercises: classifying", ("zero_shot", "linear_probe"), "", "", ""),
    "searching": Notebook("Exercises: looking and searching", ("mapping", "retrieval"), "", "", ""),
    "chat": Notebook("Exercises: vision chat", ("vision_chat",), "", "", ""),
}
