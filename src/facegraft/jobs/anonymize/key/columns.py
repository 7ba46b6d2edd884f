"""The columns of a key, as a user types them and as clustering writes them."""

from facegraft.batch.tables import PERSON_TITLES, Columns

DIGEST = "facegraft_sha256"
"""The column by which clustering knows a file again, and by which its own keys are known."""
COLUMNS: Columns = {
    "file": ["path", "image", "photo", "filename", "input"],
    # A bare "id" comes last, since it may well number the rows.
    "person": ["name", *PERSON_TITLES, "who", "id"],
    "face": ["track", "face number"],
    "x": [],
    "y": [],
    DIGEST: [],
    "embedding": [],
}
