// Calls that a replay cannot make. The recording names them, so that none is lost in silence.
#include "pollab/mpi/record/intercept.hpp"

namespace pollab::record {
namespace {

void on_unknown(Call& call) {
  call.recorder->name_call(trace::Kind::call_unknown, call.name);
  call.forward();
}

void on_left_out(Call& call) {
  Recorder& recorder = *call.recorder;
  recorder.name_call(trace::Kind::call_left_out, call.name);
  start_gap(recorder);
  call.forward();
  end_gap(recorder);
}

}  // namespace

#define POLLAB_LEFT_OUT(name, arguments) POLLAB_INTERCEPT(name, arguments, on_left_out)
#define POLLAB_UNKNOWN(name, arguments) POLLAB_INTERCEPT(name, arguments, on_unknown)

// The calls on files that ranks make together. The others stay in the gaps as any I/O does.
POLLAB_LEFT_OUT(File_close, 1);
POLLAB_LEFT_OUT(File_iread_all, 5);
POLLAB_LEFT_OUT(File_iread_at_all, 6);
POLLAB_LEFT_OUT(File_iwrite_all, 5);
POLLAB_LEFT_OUT(File_iwrite_at_all, 6);
POLLAB_LEFT_OUT(File_open, 5);
POLLAB_LEFT_OUT(File_preallocate, 2);
POLLAB_LEFT_OUT(File_read_all, 5);
POLLAB_LEFT_OUT(File_read_all_begin, 4);
POLLAB_LEFT_OUT(File_read_all_end, 3);
POLLAB_LEFT_OUT(File_read_at_all, 6);
POLLAB_LEFT_OUT(File_read_at_all_begin, 5);
POLLAB_LEFT_OUT(File_read_at_all_end, 3);
POLLAB_LEFT_OUT(File_read_ordered, 5);
POLLAB_LEFT_OUT(File_read_ordered_begin, 4);
POLLAB_LEFT_OUT(File_read_ordered_end, 3);
POLLAB_LEFT_OUT(File_set_size, 2);
POLLAB_LEFT_OUT(File_set_view, 6);
POLLAB_LEFT_OUT(File_sync, 1);
POLLAB_LEFT_OUT(File_write_all, 5);
POLLAB_LEFT_OUT(File_write_all_begin, 4);
POLLAB_LEFT_OUT(File_write_all_end, 3);
POLLAB_LEFT_OUT(File_write_at_all, 6);
POLLAB_LEFT_OUT(File_write_at_all_begin, 5);
POLLAB_LEFT_OUT(File_write_at_all_end, 3);
POLLAB_LEFT_OUT(File_write_ordered, 5);
POLLAB_LEFT_OUT(File_write_ordered_begin, 4);
POLLAB_LEFT_OUT(File_write_ordered_end, 3);
POLLAB_LEFT_OUT(Grequest_start, 5);

// One-sided communication begins with one of these.
POLLAB_UNKNOWN(Win_allocate, 6);
POLLAB_UNKNOWN(Win_allocate_c, 6);
POLLAB_UNKNOWN(Win_allocate_shared, 6);
POLLAB_UNKNOWN(Win_allocate_shared_c, 6);
POLLAB_UNKNOWN(Win_create, 6);
POLLAB_UNKNOWN(Win_create_c, 6);
POLLAB_UNKNOWN(Win_create_dynamic, 3);

// Other processes, and other ways to a communicator.
POLLAB_UNKNOWN(Comm_accept, 5);
POLLAB_UNKNOWN(Comm_connect, 5);
POLLAB_UNKNOWN(Comm_create_from_group, 5);
POLLAB_UNKNOWN(Comm_idup, 3);
POLLAB_UNKNOWN(Comm_idup_with_info, 4);
POLLAB_UNKNOWN(Comm_join, 2);
POLLAB_UNKNOWN(Comm_spawn, 8);
POLLAB_UNKNOWN(Comm_spawn_multiple, 9);
POLLAB_UNKNOWN(Intercomm_create_from_groups, 8);

// Neighbourhood collectives.
POLLAB_UNKNOWN(Ineighbor_allgather, 8);
POLLAB_UNKNOWN(Ineighbor_allgatherv, 9);
POLLAB_UNKNOWN(Ineighbor_alltoall, 8);
POLLAB_UNKNOWN(Ineighbor_alltoallv, 10);
POLLAB_UNKNOWN(Ineighbor_alltoallw, 10);
POLLAB_UNKNOWN(Neighbor_allgather, 7);
POLLAB_UNKNOWN(Neighbor_allgatherv, 8);
POLLAB_UNKNOWN(Neighbor_alltoall, 7);
POLLAB_UNKNOWN(Neighbor_alltoallv, 9);
POLLAB_UNKNOWN(Neighbor_alltoallw, 9);

// MPI 4's new ways to communicate.
POLLAB_UNKNOWN(Allgather_init, 9);
POLLAB_UNKNOWN(Allgatherv_init, 10);
POLLAB_UNKNOWN(Allreduce_init, 8);
POLLAB_UNKNOWN(Alltoall_init, 9);
POLLAB_UNKNOWN(Alltoallv_init, 11);
POLLAB_UNKNOWN(Alltoallw_init, 11);
POLLAB_UNKNOWN(Barrier_init, 3);
POLLAB_UNKNOWN(Bcast_init, 7);
POLLAB_UNKNOWN(Exscan_init, 8);
POLLAB_UNKNOWN(Gather_init, 10);
POLLAB_UNKNOWN(Gatherv_init, 11);
POLLAB_UNKNOWN(Neighbor_allgather_init, 9);
POLLAB_UNKNOWN(Neighbor_allgatherv_init, 10);
POLLAB_UNKNOWN(Neighbor_alltoall_init, 9);
POLLAB_UNKNOWN(Neighbor_alltoallv_init, 11);
POLLAB_UNKNOWN(Neighbor_alltoallw_init, 11);
POLLAB_UNKNOWN(Precv_init, 9);
POLLAB_UNKNOWN(Psend_init, 9);
POLLAB_UNKNOWN(Reduce_init, 9);
POLLAB_UNKNOWN(Reduce_scatter_block_init, 8);
POLLAB_UNKNOWN(Reduce_scatter_init, 8);
POLLAB_UNKNOWN(Scan_init, 8);
POLLAB_UNKNOWN(Scatter_init, 10);
POLLAB_UNKNOWN(Scatterv_init, 11);

// MPI 4's large counts.
POLLAB_UNKNOWN(Allgather_c, 7);
POLLAB_UNKNOWN(Allgather_init_c, 9);
POLLAB_UNKNOWN(Allgatherv_c, 8);
POLLAB_UNKNOWN(Allgatherv_init_c, 10);
POLLAB_UNKNOWN(Allreduce_c, 6);
POLLAB_UNKNOWN(Allreduce_init_c, 8);
POLLAB_UNKNOWN(Alltoall_c, 7);
POLLAB_UNKNOWN(Alltoall_init_c, 9);
POLLAB_UNKNOWN(Alltoallv_c, 9);
POLLAB_UNKNOWN(Alltoallv_init_c, 11);
POLLAB_UNKNOWN(Alltoallw_c, 9);
POLLAB_UNKNOWN(Alltoallw_init_c, 11);
POLLAB_UNKNOWN(Bcast_c, 5);
POLLAB_UNKNOWN(Bcast_init_c, 7);
POLLAB_UNKNOWN(Bsend_c, 6);
POLLAB_UNKNOWN(Bsend_init_c, 7);
POLLAB_UNKNOWN(Buffer_detach_c, 2);
POLLAB_UNKNOWN(Exscan_c, 6);
POLLAB_UNKNOWN(Exscan_init_c, 8);
POLLAB_UNKNOWN(Gather_c, 8);
POLLAB_UNKNOWN(Gather_init_c, 10);
POLLAB_UNKNOWN(Gatherv_c, 9);
POLLAB_UNKNOWN(Gatherv_init_c, 11);
POLLAB_UNKNOWN(Iallgather_c, 8);
POLLAB_UNKNOWN(Iallgatherv_c, 9);
POLLAB_UNKNOWN(Iallreduce_c, 7);
POLLAB_UNKNOWN(Ialltoall_c, 8);
POLLAB_UNKNOWN(Ialltoallv_c, 10);
POLLAB_UNKNOWN(Ialltoallw_c, 10);
POLLAB_UNKNOWN(Ibcast_c, 6);
POLLAB_UNKNOWN(Ibsend_c, 7);
POLLAB_UNKNOWN(Iexscan_c, 7);
POLLAB_UNKNOWN(Igather_c, 9);
POLLAB_UNKNOWN(Igatherv_c, 10);
POLLAB_UNKNOWN(Imrecv_c, 5);
POLLAB_UNKNOWN(Ineighbor_allgather_c, 8);
POLLAB_UNKNOWN(Ineighbor_allgatherv_c, 9);
POLLAB_UNKNOWN(Ineighbor_alltoall_c, 8);
POLLAB_UNKNOWN(Ineighbor_alltoallv_c, 10);
POLLAB_UNKNOWN(Ineighbor_alltoallw_c, 10);
POLLAB_UNKNOWN(Irecv_c, 7);
POLLAB_UNKNOWN(Ireduce_c, 8);
POLLAB_UNKNOWN(Ireduce_scatter_block_c, 7);
POLLAB_UNKNOWN(Ireduce_scatter_c, 7);
POLLAB_UNKNOWN(Irsend_c, 7);
POLLAB_UNKNOWN(Iscan_c, 7);
POLLAB_UNKNOWN(Iscatter_c, 9);
POLLAB_UNKNOWN(Iscatterv_c, 10);
POLLAB_UNKNOWN(Isend_c, 7);
POLLAB_UNKNOWN(Isendrecv_c, 12);
POLLAB_UNKNOWN(Isendrecv_replace_c, 9);
POLLAB_UNKNOWN(Issend_c, 7);
POLLAB_UNKNOWN(Mrecv_c, 5);
POLLAB_UNKNOWN(Neighbor_allgather_c, 7);
POLLAB_UNKNOWN(Neighbor_allgather_init_c, 9);
POLLAB_UNKNOWN(Neighbor_allgatherv_c, 8);
POLLAB_UNKNOWN(Neighbor_allgatherv_init_c, 10);
POLLAB_UNKNOWN(Neighbor_alltoall_c, 7);
POLLAB_UNKNOWN(Neighbor_alltoall_init_c, 9);
POLLAB_UNKNOWN(Neighbor_alltoallv_c, 9);
POLLAB_UNKNOWN(Neighbor_alltoallv_init_c, 11);
POLLAB_UNKNOWN(Neighbor_alltoallw_c, 9);
POLLAB_UNKNOWN(Neighbor_alltoallw_init_c, 11);
POLLAB_UNKNOWN(Recv_c, 7);
POLLAB_UNKNOWN(Recv_init_c, 7);
POLLAB_UNKNOWN(Reduce_c, 7);
POLLAB_UNKNOWN(Reduce_init_c, 9);
POLLAB_UNKNOWN(Reduce_scatter_block_c, 6);
POLLAB_UNKNOWN(Reduce_scatter_block_init_c, 8);
POLLAB_UNKNOWN(Reduce_scatter_c, 6);
POLLAB_UNKNOWN(Reduce_scatter_init_c, 8);
POLLAB_UNKNOWN(Rsend_c, 6);
POLLAB_UNKNOWN(Rsend_init_c, 7);
POLLAB_UNKNOWN(Scan_c, 6);
POLLAB_UNKNOWN(Scan_init_c, 8);
POLLAB_UNKNOWN(Scatter_c, 8);
POLLAB_UNKNOWN(Scatter_init_c, 10);
POLLAB_UNKNOWN(Scatterv_c, 9);
POLLAB_UNKNOWN(Scatterv_init_c, 11);
POLLAB_UNKNOWN(Send_c, 6);
POLLAB_UNKNOWN(Send_init_c, 7);
POLLAB_UNKNOWN(Sendrecv_c, 12);
POLLAB_UNKNOWN(Sendrecv_replace_c, 9);
POLLAB_UNKNOWN(Ssend_c, 6);
POLLAB_UNKNOWN(Ssend_init_c, 7);

}  // namespace pollab::record
