// The MPI functions that can communicate or wait, for mpi_calls.cpp.

// Point to point.
POLLAB_MPI(Send) POLLAB_MPI(Isend) POLLAB_MPI(Bsend) POLLAB_MPI(Ibsend) POLLAB_MPI(Rsend)
POLLAB_MPI(Irsend) POLLAB_MPI(Ssend) POLLAB_MPI(Issend) POLLAB_MPI(Recv) POLLAB_MPI(Irecv)
POLLAB_MPI(Mrecv) POLLAB_MPI(Imrecv) POLLAB_MPI(Probe) POLLAB_MPI(Iprobe) POLLAB_MPI(Mprobe)
POLLAB_MPI(Improbe) POLLAB_MPI(Sendrecv) POLLAB_MPI(Isendrecv) POLLAB_MPI(Sendrecv_replace)
POLLAB_MPI(Isendrecv_replace) POLLAB_MPI(Start) POLLAB_MPI(Startall) POLLAB_MPI(Cancel)
POLLAB_MPI(Buffer_detach) POLLAB_MPI(Request_free) POLLAB_MPI(Request_get_status) POLLAB_MPI(Wait)
POLLAB_MPI(Waitall) POLLAB_MPI(Waitany) POLLAB_MPI(Waitsome) POLLAB_MPI(Test) POLLAB_MPI(Testall)
POLLAB_MPI(Testany) POLLAB_MPI(Testsome) POLLAB_MPI(Pready) POLLAB_MPI(Parrived)

// Collectives.
POLLAB_MPI(Barrier) POLLAB_MPI(Ibarrier) POLLAB_MPI(Bcast) POLLAB_MPI(Ibcast) POLLAB_MPI(Gather)
POLLAB_MPI(Igather) POLLAB_MPI(Gatherv) POLLAB_MPI(Igatherv) POLLAB_MPI(Scatter)
POLLAB_MPI(Iscatter) POLLAB_MPI(Scatterv) POLLAB_MPI(Iscatterv) POLLAB_MPI(Allgather)
POLLAB_MPI(Iallgather) POLLAB_MPI(Allgatherv) POLLAB_MPI(Iallgatherv) POLLAB_MPI(Alltoall)
POLLAB_MPI(Ialltoall) POLLAB_MPI(Alltoallv) POLLAB_MPI(Ialltoallv) POLLAB_MPI(Alltoallw)
POLLAB_MPI(Ialltoallw) POLLAB_MPI(Reduce) POLLAB_MPI(Ireduce) POLLAB_MPI(Allreduce)
POLLAB_MPI(Iallreduce) POLLAB_MPI(Reduce_scatter) POLLAB_MPI(Ireduce_scatter)
POLLAB_MPI(Reduce_scatter_block) POLLAB_MPI(Ireduce_scatter_block) POLLAB_MPI(Scan)
POLLAB_MPI(Iscan) POLLAB_MPI(Exscan) POLLAB_MPI(Iexscan) POLLAB_MPI(Neighbor_allgather)
POLLAB_MPI(Ineighbor_allgather) POLLAB_MPI(Neighbor_allgatherv) POLLAB_MPI(Ineighbor_allgatherv)
POLLAB_MPI(Neighbor_alltoall) POLLAB_MPI(Ineighbor_alltoall) POLLAB_MPI(Neighbor_alltoallv)
POLLAB_MPI(Ineighbor_alltoallv) POLLAB_MPI(Neighbor_alltoallw) POLLAB_MPI(Ineighbor_alltoallw)

// Communicators.
POLLAB_MPI(Abort) POLLAB_MPI(Comm_create) POLLAB_MPI(Comm_create_group) POLLAB_MPI(Comm_dup)
POLLAB_MPI(Comm_dup_with_info) POLLAB_MPI(Comm_idup) POLLAB_MPI(Comm_split)
POLLAB_MPI(Comm_split_type) POLLAB_MPI(Comm_free) POLLAB_MPI(Comm_disconnect)
POLLAB_MPI(Intercomm_create) POLLAB_MPI(Intercomm_merge) POLLAB_MPI(Cart_create)
POLLAB_MPI(Cart_sub) POLLAB_MPI(Graph_create) POLLAB_MPI(Dist_graph_create)
POLLAB_MPI(Dist_graph_create_adjacent) POLLAB_MPI(Comm_idup_with_info)
POLLAB_MPI(Comm_create_from_group) POLLAB_MPI(Intercomm_create_from_groups)

// One-sided calls.
POLLAB_MPI(Alloc_mem) POLLAB_MPI(Free_mem) POLLAB_MPI(Win_create) POLLAB_MPI(Win_create_dynamic)
POLLAB_MPI(Win_allocate) POLLAB_MPI(Win_allocate_shared) POLLAB_MPI(Win_attach)
POLLAB_MPI(Win_detach) POLLAB_MPI(Win_free) POLLAB_MPI(Put) POLLAB_MPI(Get) POLLAB_MPI(Accumulate)
POLLAB_MPI(Get_accumulate) POLLAB_MPI(Fetch_and_op) POLLAB_MPI(Compare_and_swap) POLLAB_MPI(Rput)
POLLAB_MPI(Rget) POLLAB_MPI(Raccumulate) POLLAB_MPI(Rget_accumulate) POLLAB_MPI(Win_fence)
POLLAB_MPI(Win_start) POLLAB_MPI(Win_complete) POLLAB_MPI(Win_post) POLLAB_MPI(Win_wait)
POLLAB_MPI(Win_test) POLLAB_MPI(Win_lock) POLLAB_MPI(Win_lock_all) POLLAB_MPI(Win_unlock)
POLLAB_MPI(Win_unlock_all) POLLAB_MPI(Win_flush) POLLAB_MPI(Win_flush_all)
POLLAB_MPI(Win_flush_local) POLLAB_MPI(Win_flush_local_all) POLLAB_MPI(Win_sync)

// Files.
POLLAB_MPI(File_open) POLLAB_MPI(File_close) POLLAB_MPI(File_sync) POLLAB_MPI(File_set_size)
POLLAB_MPI(File_set_view) POLLAB_MPI(File_preallocate) POLLAB_MPI(File_read_all)
POLLAB_MPI(File_write_all) POLLAB_MPI(File_read_at_all) POLLAB_MPI(File_write_at_all)
POLLAB_MPI(File_read_ordered) POLLAB_MPI(File_write_ordered) POLLAB_MPI(File_read_shared)
POLLAB_MPI(File_write_shared) POLLAB_MPI(File_seek_shared) POLLAB_MPI(File_set_atomicity)
POLLAB_MPI(File_iread_all) POLLAB_MPI(File_iwrite_all) POLLAB_MPI(File_iread_at_all)
POLLAB_MPI(File_iwrite_at_all) POLLAB_MPI(File_read_all_begin) POLLAB_MPI(File_read_all_end)
POLLAB_MPI(File_write_all_begin) POLLAB_MPI(File_write_all_end) POLLAB_MPI(File_read_at_all_begin)
POLLAB_MPI(File_read_at_all_end) POLLAB_MPI(File_write_at_all_begin)
POLLAB_MPI(File_write_at_all_end)

// With large counts.
POLLAB_MPI(Send_c) POLLAB_MPI(Isend_c) POLLAB_MPI(Ssend_c) POLLAB_MPI(Issend_c) POLLAB_MPI(Recv_c)
POLLAB_MPI(Irecv_c) POLLAB_MPI(Sendrecv_c) POLLAB_MPI(Isendrecv_c) POLLAB_MPI(Bcast_c)
POLLAB_MPI(Ibcast_c) POLLAB_MPI(Gather_c) POLLAB_MPI(Igather_c) POLLAB_MPI(Gatherv_c)
POLLAB_MPI(Igatherv_c) POLLAB_MPI(Scatter_c) POLLAB_MPI(Iscatter_c) POLLAB_MPI(Scatterv_c)
POLLAB_MPI(Iscatterv_c) POLLAB_MPI(Allgather_c) POLLAB_MPI(Iallgather_c) POLLAB_MPI(Allgatherv_c)
POLLAB_MPI(Iallgatherv_c) POLLAB_MPI(Alltoall_c) POLLAB_MPI(Ialltoall_c) POLLAB_MPI(Alltoallv_c)
POLLAB_MPI(Ialltoallv_c) POLLAB_MPI(Alltoallw_c) POLLAB_MPI(Ialltoallw_c) POLLAB_MPI(Reduce_c)
POLLAB_MPI(Ireduce_c) POLLAB_MPI(Allreduce_c) POLLAB_MPI(Iallreduce_c) POLLAB_MPI(Put_c)
POLLAB_MPI(Get_c) POLLAB_MPI(Accumulate_c)
