"""As which_rules.c: prints "wide" if an Allreduce of 12344 bytes fails, and "top" if it works."""
import sys
from array import array

from mpi4py import MPI

try:
    MPI.COMM_WORLD.Allreduce(array("i", [0] * 3086), array("i", [0] * 3086))
    sys.stdout.write("top\n")
except MPI.Exception:
    sys.stdout.write("wide\n")
