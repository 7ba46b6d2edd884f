"""Exchange faces in photos and video through an explicit 3D model.

The public names are listed in `__init__.pyi`. Each loads its module when it is first used, so
importing the package is quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
