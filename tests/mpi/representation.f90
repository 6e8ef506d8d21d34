! A data representation whose functions are subroutines. MPICH's module cannot compile this.
module conversions
  use mpi
  implicit none
contains
  subroutine narrow(data, datatype, count, stored, position, state, code)
    integer :: data(*), datatype, count, code
    integer(1) :: stored(count)
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: state
    stored = int(data(position + 1:position + count) + state, 1)
    code = MPI_SUCCESS
  end subroutine

  subroutine one_byte(datatype, extent, state, code)
    integer :: datatype, code
    integer(MPI_ADDRESS_KIND) :: extent, state
    extent = 1
    code = MPI_SUCCESS
  end subroutine
end module

program representation
  use conversions
  implicit none
  integer(1) :: byte
  integer :: rank, file, e
  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Register_datarep('narrow', MPI_CONVERSION_FN_NULL, narrow, one_byte, &
                            50_MPI_ADDRESS_KIND, e)
  call MPI_File_open(MPI_COMM_WORLD, 'data', &
                     MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                     MPI_INFO_NULL, file, e)
  call MPI_File_set_view(file, int(rank, MPI_OFFSET_KIND), MPI_BYTE, MPI_BYTE, 'narrow', &
                         MPI_INFO_NULL, e)
  call MPI_File_write_at(file, 0_MPI_OFFSET_KIND, rank, 1, MPI_INTEGER, MPI_STATUS_IGNORE, e)
  call MPI_File_read(file, byte, 1, MPI_BYTE, MPI_STATUS_IGNORE, e)
  if (byte /= 50 + rank) stop 1
  call MPI_File_close(file, e)
  call MPI_Finalize(e)
  if (rank == 0) print '(a)', 'passed'
end program
