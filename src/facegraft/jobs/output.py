"""The last step of every job that writes pictures: check, label, sign and save."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from facegraft.media.files import PathLike

if TYPE_CHECKING:
    from facegraft.media.credentials import Signer
    from facegraft.media.picture import Picture


@dataclass(frozen=True, kw_only=True)
class OutputSettings:
    """How results are written. A job's settings extend these.

    Imaging libraries load only when they are used, so the process that directs a batch stays light.
    """

    visible_label: bool = False
    """Draw a mark on the picture, as well as the label that its metadata always has."""
    signer: "Signer | None" = None
    force: bool = field(default=False, compare=False)
    """Replace an existing file that facegraft did not make."""

    def check_output(self, path: PathLike, inputs: Iterable[PathLike | None]) -> None:
        """Raise the error that `save` would, before any work is done. No input is replaced."""
        from facegraft.media.writing import check_output

        check_output(path, [each for each in inputs if each is not None], self.force)

    def labelled(self, picture: "Picture") -> "Picture":
        """The picture as `save` writes it."""
        if not self.visible_label:
            return picture
        from facegraft.media.visible_label import add_visible_label

        return add_visible_label(picture)

    def save(self, picture: "Picture", path: PathLike) -> None:
        self.save_as_it_is(self.labelled(picture), path)

    def save_as_it_is(self, picture: "Picture", path: PathLike) -> None:
        """For what is `labelled` already, or is one layer of such a picture."""
        picture.save(path, force=self.force, signer=self.signer)
