! mpif.h in fixed form. Each rank has its own common block and units.
      program header
      implicit none
      include 'mpif.h'
      integer rank, ranks, e, total, status(MPI_STATUS_SIZE), got
      integer key, value, copy, requests(2), index, column, bytes
      character*16 name
      logical found
      double precision best(2)
      common /own/ rank
      call MPI_INIT(e)
      call MPI_COMM_RANK(MPI_COMM_WORLD, rank, e)
      call MPI_COMM_SIZE(MPI_COMM_WORLD, ranks, e)
      write (name, '(a,i0)') 'rank', rank
      open (10, file=name)
      total = rank
      call MPI_ALLREDUCE(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM,
     &                   MPI_COMM_WORLD, e)
      if (total .ne. ranks * (ranks - 1) / 2) stop 1
      write (10, '(i0)') rank
      best = (/ dble(rank), dble(-rank) /)
      call MPI_ALLREDUCE(MPI_IN_PLACE, best, 1, MPI_2DOUBLE_PRECISION,
     &                   MPI_MAXLOC, MPI_COMM_WORLD, e)
      if (best(2) .ne. 1 - ranks .or. MPI_WTICK() .gt. 1d-3) stop 2

      requests(1) = MPI_REQUEST_NULL
      call MPI_IRECV(got, 1, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG,
     &               MPI_COMM_WORLD, requests(2), e)
      call MPI_SEND(rank, 1, MPI_INTEGER, mod(rank + 1, ranks), 7,
     &              MPI_COMM_WORLD, e)
      call MPI_WAITANY(2, requests, index, status, e)
      if (index .ne. 2 .or. status(MPI_SOURCE) .ne. got) stop 3
      if (status(MPI_TAG) .ne. 7) stop 4

      call MPI_ATTR_GET(MPI_COMM_WORLD, MPI_TAG_UB, value, found, e)
      if (.not. found .or. value .ne. huge(value)) stop 5
      call MPI_KEYVAL_CREATE(MPI_DUP_FN, MPI_NULL_DELETE_FN, key, 0, e)
      call MPI_ATTR_PUT(MPI_COMM_WORLD, key, -5, e)
      call MPI_COMM_DUP(MPI_COMM_WORLD, copy, e)
      call MPI_ATTR_GET(copy, key, value, found, e)
      if (.not. found .or. value .ne. -5) stop 6

      call MPI_TYPE_HVECTOR(2, 1, 12, MPI_REAL, column, e)
      call MPI_TYPE_SIZE(column, bytes, e)
      if (bytes .ne. 8) stop 7
      call MPI_FINALIZE(e)
      if (rank .eq. 0) print '(a)', 'passed'
      end
