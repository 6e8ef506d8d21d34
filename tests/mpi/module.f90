! The module mpi. Each rank has its own module variables.
module own
  use mpi
  implicit none
  integer :: rank, ranks, e, calls = 0
contains
  subroutine add_state(comm, key, state, value, copy, keep, code)
    integer :: comm, key, code
    integer(MPI_ADDRESS_KIND) :: state, value, copy
    logical :: keep
    copy = value + state
    keep = .true.
    code = MPI_SUCCESS
  end subroutine

  subroutine query(state, status, code)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: status(MPI_STATUS_SIZE), code
    status(MPI_TAG) = int(state)
    code = MPI_SUCCESS
  end subroutine

  subroutine release(state, code)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: code
    calls = calls + 1
    code = MPI_SUCCESS
  end subroutine

  subroutine strings()
    character(MPI_MAX_OBJECT_NAME) :: text
    integer :: info, length
    logical :: found
    text = repeat('x', len(text))
    call MPI_Comm_get_name(MPI_COMM_WORLD, text, length, e)
    if (text /= 'MPI_COMM_WORLD' .or. length /= 14) stop 10
    call MPI_Info_create(info, e)
    call MPI_Info_set(info, ' key ', ' two words  ', e)
    call MPI_Info_get(info, 'key', len(text), text, found, e)
    if (.not. found .or. text /= 'two words') stop 11
  end subroutine

  subroutine callbacks()
    integer(MPI_ADDRESS_KIND) :: value, state
    integer :: key, copy, request, status(MPI_STATUS_SIZE)
    logical :: found
    state = 9
    value = 2_MPI_ADDRESS_KIND**40
    call MPI_Comm_create_keyval(add_state, MPI_COMM_NULL_DELETE_FN, key, state, e)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, key, value, e)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, e)
    call MPI_Comm_get_attr(copy, key, value, found, e)
    if (.not. found .or. value /= 2_MPI_ADDRESS_KIND**40 + 9) stop 20
    call MPI_Grequest_start(query, release, release, state, request, e)
    call MPI_Grequest_complete(request, e)
    call MPI_Wait(request, status, e)
    if (status(MPI_TAG) /= 9 .or. calls /= 1) stop 21
  end subroutine

  subroutine files()
    integer :: file, got(ranks), i
    call MPI_File_open(MPI_COMM_WORLD, 'data  ', &
                       MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                       MPI_INFO_NULL, file, e)
    call MPI_File_write_ordered(file, rank, 1, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call MPI_Barrier(MPI_COMM_WORLD, e)
    call MPI_File_read_at(file, 0_MPI_OFFSET_KIND, got, ranks, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call MPI_File_close(file, e)
    if (any(got /= [(i, i = 0, ranks - 1)]) .or. file /= MPI_FILE_NULL) stop 30
  end subroutine

  subroutine special_addresses()
    integer, volatile :: value
    integer(MPI_ADDRESS_KIND) :: address(1)
    integer :: absolute, ring, sources, destinations
    logical :: weighted
    value = rank
    call MPI_Get_address(value, address(1), e)
    call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute, e)
    call MPI_Type_commit(absolute, e)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, ranks - 1, MPI_COMM_WORLD, e)
    if (value /= ranks - 1) stop 40
    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [rank], MPI_UNWEIGHTED, 1, [rank], &
                                        MPI_UNWEIGHTED, MPI_INFO_NULL, .false., ring, e)
    call MPI_Dist_graph_neighbors_count(ring, sources, destinations, weighted, e)
    if (weighted .or. sources /= 1) stop 41
  end subroutine
end module

program with_module
  use own
  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
  call strings()
  call callbacks()
  call files()
  call special_addresses()
  call MPI_Finalize(e)
  if (rank == 0) print '(a)', 'passed'
end program
