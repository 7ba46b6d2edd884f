"""The parts of `anonymize`: invented faces, covers, and the account of what became of each."""
