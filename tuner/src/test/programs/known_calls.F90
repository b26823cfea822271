! The common calls of known_calls.c, in the binding that -DUSE_MPI or -DUSE_F08 picks, or else mpif.h.
program known_calls
#if defined(USE_F08)
  use mpi_f08
  implicit none
  type(MPI_Comm) :: pair
  type(MPI_Request) :: request
#elif defined(USE_MPI)
  use mpi
  implicit none
  integer :: pair, request
#else
  implicit none
  include 'mpif.h'
  integer :: pair, request
#endif
  double precision :: mine(125), total(125)
  integer :: numbers(3), rank, i, code
  call MPI_Init(code)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
  mine = rank
  numbers = 0
  do i = 1, 100
    call MPI_Allreduce(mine, total, 125, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, code)
  end do
  do i = 1, 7
    call MPI_Bcast(numbers, 3, MPI_INTEGER, 0, MPI_COMM_WORLD, code)
  end do
  call MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, pair, code)
  do i = 1, 5
    call MPI_Allreduce(MPI_IN_PLACE, mine, 2, MPI_DOUBLE_PRECISION, MPI_MAX, pair, code)
  end do
  call MPI_Comm_free(pair, code)
  call MPI_Ibarrier(MPI_COMM_WORLD, request, code)
  call MPI_Wait(request, MPI_STATUS_IGNORE, code)
  if (rank == 0) print '(a, i0)', 'sum ', int(total(1))
  call MPI_Finalize(code)
end program
