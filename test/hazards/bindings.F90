! The same program through mpif.h, use mpi and use mpi_f08, chosen by -DBINDING=1, 2 or 3.
module solver
  use pdiag
#if BINDING == 2
  use mpi
#elif BINDING == 3
  use mpi_f08
#endif
  implicit none
#if BINDING == 1
  include "mpif.h"
#endif
#if BINDING == 3
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif
  integer :: error, rank

contains

  subroutine reduce_all(total)
    integer, intent(inout) :: total
    integer :: step
    call pdiag_region_begin("steps  ")
    do step = 1, 10
      if (rank == 1) call execute_command_line("sleep 0.02")
      call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error) ! where: fortran
    end do
    call pdiag_region_end("steps")
  end subroutine

  subroutine on_delete(comm, key, value, extra, status)
    HANDLE(MPI_Comm) :: comm
    integer :: key, status
    integer(kind=MPI_ADDRESS_KIND) :: value, extra
    print *, "deleted", value
    status = MPI_SUCCESS
  end subroutine

end module

program bindings
  use solver
  implicit none
  HANDLE(MPI_Request) :: request
  HANDLE(MPI_Comm) :: copy
  integer :: total, received, key
  integer(kind=MPI_ADDRESS_KIND) :: value = 17

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  total = 1
  call reduce_all(total)
  call MPI_Irecv(received, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, request, error)
  call MPI_Send(total, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
  call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, key, value, error)
  call MPI_Comm_set_attr(copy, key, value, error)
  call MPI_Barrier(copy, error)
  call MPI_Comm_free(copy, error)
  print *, total, received
  call MPI_Finalize(error)
end program
