// The collectives that combine data. Each body serves the blocking and the non-blocking form.
#include "pollab/mpi/library/between_groups.hpp"
#include "pollab/mpi/library/reduction.hpp"

namespace pollab::mpi {
namespace {

struct Operands {
  const void* data;
  void* result;
  MPI_Datatype type;
  MPI_Op op;

  [[nodiscard]] collectives::Reduction reduction(const CollectiveCall& call) const {
    return make_reduction(call.process, op, type);
  }
  [[nodiscard]] ConstBytes input(CollectiveCall& call, MPI_Count count) const {
    const bool in_place = data == MPI_IN_PLACE && !call.comm.remote;
    return call.input(call.process.data(in_place ? result : data, count, type));
  }
  [[nodiscard]] Bytes output(CollectiveCall& call, MPI_Count count) const {
    return call.output(call.process.data(result, count, type));
  }
};

int do_reduce(const Form& form, Operands operands, int count, int root, MPI_Comm comm) {
  return collective(form, comm, [&](CollectiveCall& call) {
    if (call.comm.remote) {
      if (root == MPI_ROOT || root == MPI_PROC_NULL)
        return between_groups::await_reduced(
            call, root == MPI_ROOT ? operands.output(call, count) : Bytes{});
      return between_groups::reduce(call, operands.input(call, count), operands.reduction(call),
                                    root);
    }
    const bool is_root = call.is_root(root);
    if (!is_root && operands.data == MPI_IN_PLACE)
      fail(MPI_ERR_BUFFER, "only the root may give MPI_IN_PLACE");
    call.start(collectives::reduce, operands.input(call, count),
               is_root ? operands.output(call, count) : Bytes{}, operands.reduction(call), root);
  });
}

int do_allreduce(const Form& form, Operands operands, int count, MPI_Comm comm) {
  return collective(form, comm, [&](CollectiveCall& call) {
    if (call.comm.remote) {
      return between_groups::allreduce(call, operands.input(call, count),
                                       operands.output(call, count), operands.reduction(call));
    }
    call.start(collectives::allreduce, operands.input(call, count), operands.output(call, count),
               operands.reduction(call));
  });
}

void start_reduce_scatter(CollectiveCall& call, const Operands& operands, MPI_Count total_count,
                          int own_count, algorithms::Partition partition) {
  if (call.comm.remote) {
    return between_groups::reduce_scatter(call, operands.input(call, total_count),
                                          operands.output(call, own_count),
                                          operands.reduction(call), partition);
  }
  call.start(algorithms::reduce_scatter, operands.input(call, total_count),
             operands.output(call, own_count), operands.reduction(call), std::move(partition));
}

int do_reduce_scatter(const Form& form, Operands operands, const int* counts, MPI_Comm comm) {
  return collective(form, comm, [&](CollectiveCall& call) {
    const std::size_t item_bytes = call.process.type(operands.type)->size();
    algorithms::Partition partition{.offsets = {0}};
    MPI_Count total = 0;
    for (const int count : required(counts, call.comm.members.size())) {
      partition.offsets.push_back(partition.offsets.back() + checked_count(count) * item_bytes);
      total += count;
    }
    start_reduce_scatter(call, operands, total, counts[call.comm.self], std::move(partition));
  });
}

int do_reduce_scatter_block(const Form& form, Operands operands, int count, MPI_Comm comm) {
  return collective(form, comm, [&](CollectiveCall& call) {
    start_reduce_scatter(call, operands, MPI_Count{count} * call.comm.members.size(), count,
                         {checked_count(count) * call.process.type(operands.type)->size()});
  });
}

int do_scan(const Form& form, Operands operands, int count, bool exclusive, MPI_Comm comm) {
  return collective(form, comm, [&](CollectiveCall& call) {
    if (call.comm.remote) fail(MPI_ERR_COMM, "it cannot be an intercommunicator");
    const bool has_result = !exclusive || call.comm.self > 0;
    call.start(algorithms::scan, operands.input(call, count),
               has_result ? operands.output(call, count) : Bytes{}, operands.reduction(call),
               exclusive);
  });
}

}  // namespace

extern "C" {

int PMPI_Reduce(const void* data, void* result, int count, MPI_Datatype type, MPI_Op op, int root,
                MPI_Comm comm) {
  return do_reduce(blocking(), {data, result, type, op}, count, root, comm);
}

int PMPI_Ireduce(const void* data, void* result, int count, MPI_Datatype type, MPI_Op op, int root,
                 MPI_Comm comm, MPI_Request* request) {
  return do_reduce(non_blocking(request), {data, result, type, op}, count, root, comm);
}

int PMPI_Allreduce(const void* data, void* result, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm) {
  return do_allreduce(blocking(), {data, result, type, op}, count, comm);
}

int PMPI_Iallreduce(const void* data, void* result, int count, MPI_Datatype type, MPI_Op op,
                    MPI_Comm comm, MPI_Request* request) {
  return do_allreduce(non_blocking(request), {data, result, type, op}, count, comm);
}

int PMPI_Reduce_scatter(const void* data, void* result, const int counts[], MPI_Datatype type,
                        MPI_Op op, MPI_Comm comm) {
  return do_reduce_scatter(blocking(), {data, result, type, op}, counts, comm);
}

int PMPI_Ireduce_scatter(const void* data, void* result, const int counts[], MPI_Datatype type,
                         MPI_Op op, MPI_Comm comm, MPI_Request* request) {
  return do_reduce_scatter(non_blocking(request), {data, result, type, op}, counts, comm);
}

int PMPI_Reduce_scatter_block(const void* data, void* result, int count, MPI_Datatype type,
                              MPI_Op op, MPI_Comm comm) {
  return do_reduce_scatter_block(blocking(), {data, result, type, op}, count, comm);
}

int PMPI_Ireduce_scatter_block(const void* data, void* result, int count, MPI_Datatype type,
                               MPI_Op op, MPI_Comm comm, MPI_Request* request) {
  return do_reduce_scatter_block(non_blocking(request), {data, result, type, op}, count, comm);
}

int PMPI_Scan(const void* data, void* result, int count, MPI_Datatype type, MPI_Op op,
              MPI_Comm comm) {
  return do_scan(blocking(), {data, result, type, op}, count, false, comm);
}

int PMPI_Iscan(const void* data, void* result, int count, MPI_Datatype type, MPI_Op op,
               MPI_Comm comm, MPI_Request* request) {
  return do_scan(non_blocking(request), {data, result, type, op}, count, false, comm);
}

int PMPI_Exscan(const void* data, void* result, int count, MPI_Datatype type, MPI_Op op,
                MPI_Comm comm) {
  return do_scan(blocking(), {data, result, type, op}, count, true, comm);
}

int PMPI_Iexscan(const void* data, void* result, int count, MPI_Datatype type, MPI_Op op,
                 MPI_Comm comm, MPI_Request* request) {
  return do_scan(non_blocking(request), {data, result, type, op}, count, true, comm);
}

int PMPI_Reduce_local(const void* data, void* result, int count, MPI_Datatype type, MPI_Op op) {
  return call([&](Process& process) {
    Endpoint& endpoint = *process.endpoint;
    const collectives::Reduction reduction = make_reduction(process, op, type);
    Staging staging;
    const ConstBytes left = staging.input(endpoint, process.data(data, count, type));
    const Bytes right = staging.input_and_output(endpoint, process.data(result, count, type));
    endpoint.charge(Work::reduce, right.size());
    if (!right.empty()) reduction.combine(left, right);
    staging.finish(endpoint);
  });
}

int PMPI_Op_create(MPI_User_function* function, int commutative, MPI_Op* op) {
  return call([&](Process& process) {
    required(op) = process.operations.add({&required(function), commutative != 0});
  });
}

int PMPI_Op_free(MPI_Op* op) {
  return call([&](Process& process) { process.operations.remove(required(op)); });
}

int PMPI_Op_commutative(MPI_Op op, int* commutative) {
  return call([&](Process& process) { required(commutative) = is_commutative(process, op); });
}

}  // extern "C"
}  // namespace pollab::mpi
