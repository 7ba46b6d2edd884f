"""Show a customer in other hairstyles."""
