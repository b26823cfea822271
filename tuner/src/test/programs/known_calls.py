"""The common calls of known_calls.c."""
from array import array
from mpi4py import MPI

world = MPI.COMM_WORLD
mine, total = array("d", [world.rank] * 125), array("d", [0] * 125)
for _ in range(100):
    world.Allreduce(mine, total)
for _ in range(7):
    world.Bcast(array("i", [0] * 3))
pair = world.Split(world.rank // 2, world.rank)
for _ in range(5):
    pair.Allreduce(MPI.IN_PLACE, array("d", [0] * 2), MPI.MAX)
pair.Free()
world.Ibarrier().Wait()
if world.rank == 0:
    print("sum", int(total[0]))
