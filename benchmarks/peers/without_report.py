"""specnet's own training, with no baselines, report or run folder."""

import sys

from specnet.cli.process import leave, own
from specnet.observer import Silent
from specnet.pipeline.compilation import compile_spec
from specnet.pipeline.fitting import fit_model
from specnet.spec.loading import load_spec

own()
fit_model(compile_spec(load_spec(sys.argv[1]), None, Silent()).compiled)
leave(SystemExit(0))
