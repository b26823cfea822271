! As which_rules.c, in the binding that -DUSE_MPI or -DUSE_F08 picks, or else mpif.h.
program which_rules
#if defined(USE_F08)
  use mpi_f08
  implicit none
#elif defined(USE_MPI)
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: numbers(3086), code
  call MPI_Init(code)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, code)
  numbers = 0
  call MPI_Allreduce(MPI_IN_PLACE, numbers, 3086, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, code)
  print '(a)', trim(merge('top ', 'wide', code == 0))
  call MPI_Finalize(code)
end program
