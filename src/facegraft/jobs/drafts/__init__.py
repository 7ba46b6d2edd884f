"""Jobs that are made step by step and corrected by hand, with a quick preview of each step."""
