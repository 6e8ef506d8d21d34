// Waiting for requests, and testing them.
#include "pollab/mpi/library/call.hpp"
#include "pollab/mpi/library/request_list.hpp"

namespace pollab::mpi {

extern "C" {

int PMPI_Wait(MPI_Request* request, MPI_Status* status) {
  return call([&](Process& process) {
    RequestList list{process, request, 1};
    list.wait_for_all();
    list.conclude_one(0, status);
  });
}

int PMPI_Waitall(int count, MPI_Request requests[], MPI_Status* statuses) {
  return call([&](Process& process) {
    RequestList list{process, requests, count};
    list.wait_for_all();
    list.conclude_all(statuses);
  });
}

int PMPI_Waitany(int count, MPI_Request requests[], int* index, MPI_Status* status) {
  return call([&](Process& process) {
    RequestList list{process, requests, count};
    required(index) = list.wait_for_any().first_complete;
    list.conclude_one(*index, status);
  });
}

int PMPI_Waitsome(int count, MPI_Request requests[], int* done, int indices[],
                  MPI_Status* statuses) {
  return call([&](Process& process) {
    RequestList list{process, requests, count};
    list.conclude_some(list.wait_for_any(), required(done), indices, statuses);
  });
}

int PMPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
  const auto body = [&](Process& process) {
    RequestList list{process, request, 1};
    required(flag) = list.test_all();
    if (*flag != 0) list.conclude_one(0, status);
  };
  return run_body(MPI_COMM_NULL, body, __func__);
}

int PMPI_Testall(int count, MPI_Request requests[], int* flag, MPI_Status* statuses) {
  const auto body = [&](Process& process) {
    RequestList list{process, requests, count};
    required(flag) = list.test_all();
    if (*flag != 0) list.conclude_all(statuses);
  };
  return run_body(MPI_COMM_NULL, body, __func__);
}

int PMPI_Testany(int count, MPI_Request requests[], int* index, int* flag, MPI_Status* status) {
  return call([&](Process& process) {
    RequestList list{process, requests, count};
    const RequestList::Survey found = list.test_any();
    required(index) = found.first_complete;
    required(flag) = found.any();
    if (found.any()) list.conclude_one(*index, status);
  });
}

int PMPI_Testsome(int count, MPI_Request requests[], int* done, int indices[],
                  MPI_Status* statuses) {
  return call([&](Process& process) {
    RequestList list{process, requests, count};
    list.conclude_some(list.test_any(), required(done), indices, statuses);
  });
}

int PMPI_Request_get_status(MPI_Request request, int* flag, MPI_Status* status) {
  return call([&](Process& process) {
    RequestList list{process, &request, 1};
    required(flag) = list.test_all();
    if (*flag == 0) return;
    PendingCall* pending = list.active(0);
    if (pending == nullptr) return set_empty_status(status);
    if (const int code = pending->inspect(process, status)) throw pending->error(code);
  });
}

}  // extern "C"
}  // namespace pollab::mpi
