/* Grids, graphs, and the collectives among their neighbours. */
#include "check.h"

static int kind_of(MPI_Comm comm) {
  int kind;
  MPI_Topo_test(comm, &kind);
  return kind;
}

/* Each rank has two neighbours. `from` is who fills each block, and `blocks` which of theirs. */
static void check_collectives(MPI_Comm comm, const int from[2], const int blocks[2]) {
  const int out[] = {10 * rank, 10 * rank + 1}, ones[] = {1, 1}, places[] = {0, 1};
  const MPI_Aint bytes[] = {0, sizeof(int)};
  const MPI_Datatype types[] = {MPI_INT, MPI_INT};
  int in[10][2];
  MPI_Request r[5];
  memset(in, -1, sizeof in);
  MPI_Ineighbor_allgather(out, 1, MPI_INT, in[0], 1, MPI_INT, comm, &r[0]);
  MPI_Ineighbor_allgatherv(out, 1, MPI_INT, in[1], ones, places, MPI_INT, comm, &r[1]);
  MPI_Neighbor_allgather(out, 1, MPI_INT, in[2], 1, MPI_INT, comm);
  MPI_Neighbor_allgatherv(out, 1, MPI_INT, in[3], ones, places, MPI_INT, comm);
  MPI_Ineighbor_alltoall(out, 1, MPI_INT, in[4], 1, MPI_INT, comm, &r[2]);
  MPI_Ineighbor_alltoallv(out, ones, places, MPI_INT, in[5], ones, places, MPI_INT, comm, &r[3]);
  MPI_Ineighbor_alltoallw(out, ones, bytes, types, in[6], ones, bytes, types, comm, &r[4]);
  MPI_Neighbor_alltoall(out, 1, MPI_INT, in[7], 1, MPI_INT, comm);
  MPI_Neighbor_alltoallv(out, ones, places, MPI_INT, in[8], ones, places, MPI_INT, comm);
  const MPI_Aint addresses[] = {(MPI_Aint)&in[9][0], (MPI_Aint)&in[9][1]};
  MPI_Neighbor_alltoallw(out, ones, bytes, types, MPI_BOTTOM, ones, addresses, types, comm);
  MPI_Waitall(5, r, MPI_STATUSES_IGNORE);
  for (int call = 0; call < 10; call++) {
    for (int i = 0; i < 2; i++) {
      const int sent = 10 * from[i] + (call < 4 ? 0 : blocks[i]);
      CHECK(in[call][i] == (from[i] == MPI_PROC_NULL ? -1 : sent));
    }
  }
}

static void a_line_and_a_ring(void) {
  for (int wraps = 0; wraps < 2; wraps++) {
    MPI_Comm line;
    int from[2], axes, extent, periodic, place, mapped;
    MPI_Cart_create(WORLD, 1, &size, &wraps, 0, &line);
    MPI_Cartdim_get(line, &axes);
    MPI_Cart_get(line, 1, &extent, &periodic, &place);
    CHECK(kind_of(line) == MPI_CART && axes == 1 && extent == size && periodic == wraps);
    MPI_Cart_map(WORLD, 1, &axes, &wraps, &mapped);
    CHECK(place == rank && mapped == (rank == 0 ? 0 : MPI_UNDEFINED));
    MPI_Cart_shift(line, 0, 1, &from[0], &from[1]);
    check_collectives(line, from, (int[]){1, 0});
  }
  CHECK(kind_of(WORLD) == MPI_UNDEFINED);
}

static void a_graph_that_every_rank_knows(void) {
  int ends[16], edges[32], got_ends[16], got_edges[32], nodes, count, from[2], mapped;
  MPI_Comm graph, copy;
  for (int i = 0; i < size; i++)
    ends[i] = 2 * i + 2, edges[2 * i] = (i + size - 1) % size, edges[2 * i + 1] = (i + 1) % size;
  MPI_Graph_create(WORLD, size, ends, edges, 0, &graph);
  MPI_Comm_dup(graph, &copy);
  MPI_Graphdims_get(copy, &nodes, &count);
  MPI_Graph_get(copy, 16, 32, got_ends, got_edges);
  CHECK(kind_of(copy) == MPI_GRAPH && nodes == size && count == 2 * size);
  CHECK(!memcmp(ends, got_ends, size * sizeof(int)) &&
        !memcmp(edges, got_edges, count * sizeof(int)));
  MPI_Graph_neighbors_count(copy, rank, &count);
  MPI_Graph_neighbors(copy, rank, 2, from);
  MPI_Graph_map(WORLD, size, ends, edges, &mapped);
  CHECK(count == 2 && from[0] == previous && from[1] == next && mapped == rank);
  /* Two edges between the same ranks are matched in order. */
  check_collectives(copy, from, (int[]){size > 2, size <= 2});
}

static void a_graph_of_each_ranks_own_edges(void) {
  const int from[] = {previous, rank}, to[] = {next, rank};
  int in, out, weighted;
  MPI_Comm graph;
  MPI_Dist_graph_create_adjacent(WORLD, 2, from, MPI_UNWEIGHTED, 2, to, MPI_UNWEIGHTED,
                                 MPI_INFO_NULL, 0, &graph);
  MPI_Dist_graph_neighbors_count(graph, &in, &out, &weighted);
  CHECK(kind_of(graph) == MPI_DIST_GRAPH && in == 2 && out == 2 && !weighted);
  check_collectives(graph, from, (int[]){0, 1});
}

static void a_graph_whose_edges_others_give(void) {
  const int degree = 1, to = (next + 1) % size, weight = 100 + next;
  int source, source_weight, target, target_weight, in, out, weighted;
  MPI_Comm graph;
  MPI_Dist_graph_create(WORLD, 1, &next, &degree, &to, &weight, MPI_INFO_NULL, 0, &graph);
  MPI_Dist_graph_neighbors_count(graph, &in, &out, &weighted);
  MPI_Dist_graph_neighbors(graph, 1, &source, &source_weight, 1, &target, &target_weight);
  CHECK(in == 1 && out == 1 && weighted && source == previous && target == next);
  CHECK(source_weight == 100 + previous && target_weight == 100 + rank);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  CHECK_ERROR(MPI_Neighbor_allgather(&in, 1, MPI_INT, &out, 1, MPI_INT, WORLD), MPI_ERR_TOPOLOGY);
}

int main(void) {
  void (*const cases[])(void) = {a_line_and_a_ring, a_graph_that_every_rank_knows,
                                 a_graph_of_each_ranks_own_edges, a_graph_whose_edges_others_give,
                                 NULL};
  return run_cases(cases);
}
