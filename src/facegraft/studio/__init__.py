"""The web page. It holds no image processing: each view calls a job and shows what comes back."""
