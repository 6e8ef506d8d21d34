// Graph topologies, whole or distributed. Ranks are never reordered.
#include <algorithm>

#include "pollab/mpi/library/algorithms.hpp"
#include "pollab/mpi/library/call.hpp"
#include "pollab/mpi/library/derive.hpp"
#include "pollab/mpi/library/reduction.hpp"

namespace pollab::mpi {
namespace {

const Graph& graph_of(const Communicator& comm, bool distributed) {
  if (!comm.graph || comm.graph->distributed != distributed) {
    fail(MPI_ERR_TOPOLOGY, "the communicator has no {}graph topology",
         distributed ? "distributed " : "");
  }
  return *comm.graph;
}

int checked_node(int node, int nodes) {
  if (node < 0 || node >= nodes) fail(MPI_ERR_RANK, "there is no node {} among {}", node, nodes);
  return node;
}

void check_graph_fits(const Communicator& parent, int nodes) {
  if (nodes < 0 || nodes > parent.members.size())
    fail(MPI_ERR_ARG, "a graph of {} nodes does not fit in {} ranks", nodes, parent.members.size());
}

std::vector<int> neighbours_of(const Graph& graph, int rank) {
  const auto node =
      static_cast<std::size_t>(checked_node(rank, static_cast<int>(graph.ends.size())));
  const auto first = graph.all_neighbours.begin();
  return {first + (node == 0 ? 0 : graph.ends[node - 1]), first + graph.ends[node]};
}

/// As many as there is room for.
void give_list(const std::vector<int>& list, int* array, int capacity) {
  const std::span<int> room = required(array, std::min(capacity, static_cast<int>(list.size())));
  std::copy_n(list.begin(), room.size(), room.begin());
}

MPI_Comm add_graph(Process& process, Communicator& parent, const Members& members, Graph graph) {
  const MPI_Comm handle =
      add_communicator(process, parent, agree_on_context(process, parent.next_team()), members);
  if (handle != MPI_COMM_NULL)
    process.communicator(handle).graph = std::make_shared<Graph>(std::move(graph));
  return handle;
}

Edges given_edges(const Communicator& comm, int count, const int* ranks, const int* weights) {
  Edges edges;
  for (const int rank : required(ranks, count))
    edges.ranks.push_back(checked_node(rank, comm.members.size()));
  edges.weights.resize(edges.ranks.size(), 1);
  if (weights == MPI_UNWEIGHTED || count == 0) return edges;
  if (weights == MPI_WEIGHTS_EMPTY) fail(MPI_ERR_ARG, "{} edges have no weights", count);
  std::ranges::copy(required(weights, count), edges.weights.begin());
  return edges;
}

/// An edge, as one of its ends hears of it.
struct EdgeNotice {
  int other_end;
  int weight;
  int is_outgoing;
};
using EdgeNotices = std::map<Rank, std::vector<EdgeNotice>>;

/// Sends each rank its list, and returns those for the caller, by their senders. A sum first tells
/// each rank how many lists to expect.
EdgeNotices swap_notices(Process& process, Communicator& comm, const EdgeNotices& told) {
  Endpoint& endpoint = *process.endpoint;
  std::vector<int> is_told(static_cast<std::size_t>(comm.members.size()));
  for (const auto& [member, list] : told) is_told[static_cast<std::size_t>(member)] = 1;
  int expected = 0;
  collectives::run(endpoint, comm.next_team(), algorithms::reduce_scatter,
                   std::as_bytes(std::span{is_told}),
                   std::as_writable_bytes(std::span{&expected, 1}),
                   make_reduction(process, MPI_SUM, MPI_INT), algorithms::Partition{sizeof(int)});

  const collectives::Group team = comm.next_team();
  std::vector<Request> sends;
  for (const auto& [member, list] : told) {
    sends.push_back(endpoint.isend(std::as_bytes(std::span{list}),
                                   {comm.members[member], team.tag, team.context}));
  }
  EdgeNotices heard;
  for (; expected > 0; --expected) {
    const Status next = endpoint.probe({any_source, team.tag, team.context});
    std::vector<EdgeNotice>& list = heard[comm.members.find(next.source)];
    list.resize(next.bytes / sizeof(EdgeNotice));
    endpoint.recv(std::as_writable_bytes(std::span{list}), {next.source, team.tag, team.context});
    endpoint.forget_memory(std::as_bytes(std::span{list}));
  }
  for (const Request send : sends) endpoint.wait(send);
  for (const auto& [member, list] : told) endpoint.forget_memory(std::as_bytes(std::span{list}));
  return heard;
}

}  // namespace

extern "C" {

int PMPI_Graph_create(MPI_Comm comm, int nodes, const int ends[], const int neighbours[],
                      int /*reorder*/, MPI_Comm* made) {
  return call(comm, [&](Process& process) {
    Communicator& parent = process.intracommunicator(comm);
    check_graph_fits(parent, nodes);
    Graph graph;
    int edges = 0;
    for (const int end : required(ends, nodes)) {
      if (end < edges) fail(MPI_ERR_ARG, "the index falls at node {}", graph.ends.size());
      edges = graph.ends.emplace_back(end);
    }
    for (const int node : required(neighbours, edges))
      graph.all_neighbours.push_back(checked_node(node, nodes));
    if (parent.self < nodes) graph.in.ranks = graph.out.ranks = neighbours_of(graph, parent.self);
    required(made) = add_graph(process, parent, parent.members.first(nodes), std::move(graph));
  });
}

int PMPI_Graph_map(MPI_Comm comm, int nodes, const int /*ends*/[], const int /*neighbours*/[],
                   int* rank) {
  return call(comm, [&](Process& process) {
    const Communicator& parent = process.intracommunicator(comm);
    check_graph_fits(parent, nodes);
    required(rank) = parent.self < nodes ? parent.self : MPI_UNDEFINED;
  });
}

int PMPI_Graphdims_get(MPI_Comm comm, int* nodes, int* edges) {
  return call(comm, [&](Process& process) {
    const Graph& graph = graph_of(process.communicator(comm), false);
    required(nodes) = static_cast<int>(graph.ends.size());
    required(edges) = static_cast<int>(graph.all_neighbours.size());
  });
}

int PMPI_Graph_get(MPI_Comm comm, int node_capacity, int edge_capacity, int ends[],
                   int neighbours[]) {
  return call(comm, [&](Process& process) {
    const Graph& graph = graph_of(process.communicator(comm), false);
    give_list(graph.ends, ends, node_capacity);
    give_list(graph.all_neighbours, neighbours, edge_capacity);
  });
}

int PMPI_Graph_neighbors_count(MPI_Comm comm, int rank, int* count) {
  return call(comm, [&](Process& process) {
    const Graph& graph = graph_of(process.communicator(comm), false);
    required(count) = static_cast<int>(neighbours_of(graph, rank).size());
  });
}

int PMPI_Graph_neighbors(MPI_Comm comm, int rank, int capacity, int neighbours[]) {
  return call(comm, [&](Process& process) {
    give_list(neighbours_of(graph_of(process.communicator(comm), false), rank), neighbours,
              capacity);
  });
}

int PMPI_Dist_graph_create_adjacent(MPI_Comm comm, int in_count, const int sources[],
                                    const int source_weights[], int out_count,
                                    const int destinations[], const int destination_weights[],
                                    MPI_Info /*info*/, int /*reorder*/, MPI_Comm* made) {
  return call(comm, [&](Process& process) {
    Communicator& parent = process.intracommunicator(comm);
    Graph graph{.distributed = true, .weighted = source_weights != MPI_UNWEIGHTED};
    graph.in = given_edges(parent, in_count, sources, source_weights);
    graph.out = given_edges(parent, out_count, destinations, destination_weights);
    required(made) = add_graph(process, parent, parent.members, std::move(graph));
  });
}

int PMPI_Dist_graph_create(MPI_Comm comm, int count, const int sources[], const int degrees[],
                           const int destinations[], const int weights[], MPI_Info /*info*/,
                           int /*reorder*/, MPI_Comm* made) {
  return call(comm, [&](Process& process) {
    Communicator& parent = process.intracommunicator(comm);
    std::vector<int> from;
    for (std::size_t index = 0; index < checked_count(count); ++index) {
      from.insert(from.end(), checked_count(required(degrees, count)[index]),
                  checked_node(required(sources, count)[index], parent.members.size()));
    }
    const Edges to = given_edges(parent, static_cast<int>(from.size()), destinations, weights);
    EdgeNotices told;
    for (std::size_t edge = 0; edge < from.size(); ++edge) {
      told[from[edge]].push_back({to.ranks[edge], to.weights[edge], 1});
      told[to.ranks[edge]].push_back({from[edge], to.weights[edge], 0});
    }
    Graph graph{.distributed = true, .weighted = weights != MPI_UNWEIGHTED};
    for (const auto& [sender, list] : swap_notices(process, parent, told)) {
      for (const EdgeNotice& notice : list) {
        Edges& edges = notice.is_outgoing != 0 ? graph.out : graph.in;
        edges.ranks.push_back(notice.other_end);
        edges.weights.push_back(notice.weight);
      }
    }
    required(made) = add_graph(process, parent, parent.members, std::move(graph));
  });
}

int PMPI_Dist_graph_neighbors_count(MPI_Comm comm, int* in_count, int* out_count, int* weighted) {
  return call(comm, [&](Process& process) {
    const Graph& graph = graph_of(process.communicator(comm), true);
    required(in_count) = static_cast<int>(graph.in.ranks.size());
    required(out_count) = static_cast<int>(graph.out.ranks.size());
    required(weighted) = graph.weighted;
  });
}

int PMPI_Dist_graph_neighbors(MPI_Comm comm, int in_capacity, int sources[], int source_weights[],
                              int out_capacity, int destinations[], int destination_weights[]) {
  return call(comm, [&](Process& process) {
    const Graph& graph = graph_of(process.communicator(comm), true);
    const auto give = [&](const Edges& edges, int capacity, int* ranks, int* weights) {
      give_list(edges.ranks, ranks, capacity);
      if (graph.weighted && weights != MPI_UNWEIGHTED && weights != MPI_WEIGHTS_EMPTY)
        give_list(edges.weights, weights, capacity);
    };
    give(graph.in, in_capacity, sources, source_weights);
    give(graph.out, out_capacity, destinations, destination_weights);
  });
}

}  // extern "C"
}  // namespace pollab::mpi
