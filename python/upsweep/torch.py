"""The functions of `upsweep`. Importing this defines their operators, which loading an exported program needs."""

import upsweep._sites.torch_site  # noqa: F401 - it defines torch.ops.upsweep
from upsweep import *
from upsweep import __all__  # noqa: F401
