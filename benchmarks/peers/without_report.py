"""specnet's own training, with no baselines, report or run folder."""

import sys

from specnet.api.front import compile_spec
from specnet.api.model import fit_model
from specnet.api.observer import Silent
from specnet.cli.process import leave, own
from specnet.spec.loading import load_spec

own()
fit_model(compile_spec(load_spec(sys.argv[1]), None, Silent()).compiled)
leave(SystemExit(0))
