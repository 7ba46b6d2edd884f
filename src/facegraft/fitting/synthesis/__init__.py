"""Analysis by synthesis (Blanz et al. 2004, section 3)."""
