! The module mpi_f08: typed handles, keywords, and no need for ierror.
program modern
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  procedure(MPI_User_function) :: add
  type(MPI_Comm) :: ring
  type(MPI_Op) :: op
  type(MPI_Request) :: requests(2)
  type(MPI_Status) :: statuses(2)
  type(MPI_Win) :: window
  type(c_ptr) :: memory
  integer :: rank, ranks, before, after, got, bytes, code, done, indices(2)
  integer, pointer :: total
  integer(MPI_ADDRESS_KIND) :: attribute
  logical :: found
  real(16) :: third

  call MPI_Init()
  call MPI_Comm_rank(comm=MPI_COMM_WORLD, rank=rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Cart_create(MPI_COMM_WORLD, 1, [ranks], [.true.], .false., ring)
  if (ring == MPI_COMM_NULL .or. .not. ring /= MPI_COMM_WORLD) stop 1
  call MPI_Cart_shift(ring, 0, 1, before, after)
  requests(1) = MPI_REQUEST_NULL
  call MPI_Irecv(got, 1, MPI_INTEGER, before, 3, ring, requests(2))
  call MPI_Send(buf=rank, count=1, datatype=MPI_INTEGER, dest=after, tag=3, comm=ring)
  call MPI_Waitsome(2, requests, done, indices, statuses)
  if (got /= before .or. indices(1) /= 2 .or. statuses(1)%MPI_SOURCE /= before) stop 2
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)

  call MPI_Alloc_mem(4_MPI_ADDRESS_KIND, MPI_INFO_NULL, memory)
  call c_f_pointer(memory, total)
  total = 2
  call MPI_Op_create(add, .true., op)
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, op, ring)
  if (total /= 2 * ranks) stop 3
  call MPI_Free_mem(total)

  third = 1 / 3.0_16
  call MPI_Sizeof(third, bytes)
  call MPI_Allreduce(MPI_IN_PLACE, third, 1, MPI_REAL16, MPI_SUM, ring)
  if (bytes /= 16 .or. abs(third * 3 - ranks) > 1e-30_16) stop 4

  call MPI_Win_allocate(4_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, ring, memory, window)
  call c_f_pointer(memory, total)
  call MPI_Win_fence(0, window)
  call MPI_Put(rank, 1, MPI_INTEGER, after, 0_MPI_ADDRESS_KIND, 1, MPI_INTEGER, window)
  call MPI_Win_fence(0, window)
  call MPI_Win_get_attr(window, MPI_WIN_SIZE, attribute, found)
  if (total /= before .or. .not. found .or. attribute /= 4) stop 6
  call MPI_Win_free(window)

  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
  call MPI_Close_port('port', ierror=code)
  if (code /= MPI_ERR_UNSUPPORTED_OPERATION) stop 5
  call MPI_Finalize()
  if (rank == 0) print '(a)', 'passed'
end program

subroutine add(invec, inoutvec, len, datatype)
  use, intrinsic :: iso_c_binding
  use mpi_f08
  type(c_ptr), value :: invec, inoutvec
  integer :: len
  type(MPI_Datatype) :: datatype
  integer, pointer :: left(:), right(:)
  if (datatype /= MPI_INTEGER) stop 6
  call c_f_pointer(invec, left, [len])
  call c_f_pointer(inoutvec, right, [len])
  right = left + right
end subroutine
