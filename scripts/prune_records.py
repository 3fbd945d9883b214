"""Delete the paper profile's records that no cell uses. Takes the overrides of `cgem-patching reproduce`."""

import sys

from cgem_patching.experiments.commands import command

raise SystemExit(command("prune", ["profile=paper", *sys.argv[1:]]))
