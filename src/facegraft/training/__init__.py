"""Building the models: a folder for each, over one trainer.

Beside the trainer lies what several of them share: labelled examples, occluders and photometry.
"""
