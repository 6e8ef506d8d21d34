/* The functions of mpi.h, each declared as MPI_name and as its profiling twin PMPI_name. */
#ifndef POLLAB_MPI_FUNCTIONS_H
#define POLLAB_MPI_FUNCTIONS_H

/* clang-format off */
#define POLLAB_TWINS(result, name, parameters) \
  result MPI_##name parameters;                \
  result PMPI_##name parameters

/* Environment */
POLLAB_TWINS(int, Init, (int* argc, char*** argv));
POLLAB_TWINS(int, Init_thread, (int* argc, char*** argv, int required, int* provided));
POLLAB_TWINS(int, Initialized, (int* flag));
POLLAB_TWINS(int, Finalize, (void));
POLLAB_TWINS(int, Finalized, (int* flag));
POLLAB_TWINS(int, Abort, (MPI_Comm comm, int code));
POLLAB_TWINS(int, Query_thread, (int* provided));
POLLAB_TWINS(int, Is_thread_main, (int* flag));
POLLAB_TWINS(int, Get_processor_name, (char* name, int* length));
POLLAB_TWINS(int, Get_version, (int* version, int* subversion));
POLLAB_TWINS(int, Get_library_version, (char* text, int* length));
POLLAB_TWINS(int, Alloc_mem, (MPI_Aint size, MPI_Info info, void* address));
POLLAB_TWINS(int, Free_mem, (void* memory));
POLLAB_TWINS(int, Pcontrol, (const int level, ...));
POLLAB_TWINS(double, Wtime, (void));
POLLAB_TWINS(double, Wtick, (void));

/* Errors */
POLLAB_TWINS(int, Error_class, (int code, int* error_class));
POLLAB_TWINS(int, Error_string, (int code, char* text, int* length));
POLLAB_TWINS(int, Comm_create_errhandler, (MPI_Comm_errhandler_function* function, MPI_Errhandler* handler));
POLLAB_TWINS(int, Comm_set_errhandler, (MPI_Comm comm, MPI_Errhandler handler));
POLLAB_TWINS(int, Comm_get_errhandler, (MPI_Comm comm, MPI_Errhandler* handler));
POLLAB_TWINS(int, Comm_call_errhandler, (MPI_Comm comm, int code));
POLLAB_TWINS(int, Errhandler_free, (MPI_Errhandler* handler));
POLLAB_TWINS(int, Errhandler_set, (MPI_Comm comm, MPI_Errhandler handler));

/* Point-to-point */
POLLAB_TWINS(int, Send, (const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm));
POLLAB_TWINS(int, Ssend, (const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm));
POLLAB_TWINS(int, Rsend, (const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm));
POLLAB_TWINS(int, Bsend, (const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm));
POLLAB_TWINS(int, Isend, (const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Issend, (const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Irsend, (const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Ibsend, (const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Send_init, (const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Ssend_init, (const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Rsend_init, (const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Bsend_init, (const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Recv, (void* buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status* status));
POLLAB_TWINS(int, Irecv, (void* buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Recv_init, (void* buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Sendrecv, (const void* data, int send_count, MPI_Datatype send_type, int to, int send_tag, void* buffer, int receive_count, MPI_Datatype receive_type, int from, int receive_tag, MPI_Comm comm, MPI_Status* status));
POLLAB_TWINS(int, Isendrecv, (const void* data, int send_count, MPI_Datatype send_type, int to, int send_tag, void* buffer, int receive_count, MPI_Datatype receive_type, int from, int receive_tag, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Sendrecv_replace, (void* buffer, int count, MPI_Datatype type, int to, int send_tag, int from, int receive_tag, MPI_Comm comm, MPI_Status* status));
POLLAB_TWINS(int, Isendrecv_replace, (void* buffer, int count, MPI_Datatype type, int to, int send_tag, int from, int receive_tag, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Start, (MPI_Request* request));
POLLAB_TWINS(int, Startall, (int count, MPI_Request requests[]));
POLLAB_TWINS(int, Buffer_attach, (void* buffer, int size));
POLLAB_TWINS(int, Buffer_detach, (void* address, int* size));

/* Probing */
POLLAB_TWINS(int, Probe, (int from, int tag, MPI_Comm comm, MPI_Status* status));
POLLAB_TWINS(int, Iprobe, (int from, int tag, MPI_Comm comm, int* flag, MPI_Status* status));
POLLAB_TWINS(int, Mprobe, (int from, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status));
POLLAB_TWINS(int, Improbe, (int from, int tag, MPI_Comm comm, int* flag, MPI_Message* message, MPI_Status* status));
POLLAB_TWINS(int, Mrecv, (void* buffer, int count, MPI_Datatype type, MPI_Message* message, MPI_Status* status));
POLLAB_TWINS(int, Imrecv, (void* buffer, int count, MPI_Datatype type, MPI_Message* message, MPI_Request* request));

/* Completion */
POLLAB_TWINS(int, Wait, (MPI_Request* request, MPI_Status* status));
POLLAB_TWINS(int, Waitall, (int count, MPI_Request requests[], MPI_Status* statuses));
POLLAB_TWINS(int, Waitany, (int count, MPI_Request requests[], int* index, MPI_Status* status));
POLLAB_TWINS(int, Waitsome, (int count, MPI_Request requests[], int* done, int indices[], MPI_Status* statuses));
POLLAB_TWINS(int, Test, (MPI_Request* request, int* flag, MPI_Status* status));
POLLAB_TWINS(int, Testall, (int count, MPI_Request requests[], int* flag, MPI_Status* statuses));
POLLAB_TWINS(int, Testany, (int count, MPI_Request requests[], int* index, int* flag, MPI_Status* status));
POLLAB_TWINS(int, Testsome, (int count, MPI_Request requests[], int* done, int indices[], MPI_Status* statuses));
POLLAB_TWINS(int, Request_get_status, (MPI_Request request, int* flag, MPI_Status* status));
POLLAB_TWINS(int, Request_free, (MPI_Request* request));
POLLAB_TWINS(int, Cancel, (MPI_Request* request));
POLLAB_TWINS(int, Grequest_start, (MPI_Grequest_query_function* query, MPI_Grequest_free_function* release, MPI_Grequest_cancel_function* cancel, void* state, MPI_Request* request));
POLLAB_TWINS(int, Grequest_complete, (MPI_Request request));

/* Statuses */
POLLAB_TWINS(int, Get_count, (const MPI_Status* status, MPI_Datatype type, int* count));
POLLAB_TWINS(int, Get_elements, (const MPI_Status* status, MPI_Datatype type, int* count));
POLLAB_TWINS(int, Get_elements_x, (const MPI_Status* status, MPI_Datatype type, MPI_Count* count));
POLLAB_TWINS(int, Test_cancelled, (const MPI_Status* status, int* flag));
POLLAB_TWINS(int, Status_set_cancelled, (MPI_Status* status, int flag));
POLLAB_TWINS(int, Status_set_elements, (MPI_Status* status, MPI_Datatype type, int count));
POLLAB_TWINS(int, Status_set_elements_x, (MPI_Status* status, MPI_Datatype type, MPI_Count count));

/* Datatypes */
POLLAB_TWINS(int, Type_contiguous, (int count, MPI_Datatype old, MPI_Datatype* made));
POLLAB_TWINS(int, Type_vector, (int count, int length, int stride, MPI_Datatype old, MPI_Datatype* made));
POLLAB_TWINS(int, Type_create_hvector, (int count, int length, MPI_Aint stride, MPI_Datatype old, MPI_Datatype* made));
POLLAB_TWINS(int, Type_indexed, (int count, const int lengths[], const int offsets[], MPI_Datatype old, MPI_Datatype* made));
POLLAB_TWINS(int, Type_create_hindexed, (int count, const int lengths[], const MPI_Aint offsets[], MPI_Datatype old, MPI_Datatype* made));
POLLAB_TWINS(int, Type_create_indexed_block, (int count, int length, const int offsets[], MPI_Datatype old, MPI_Datatype* made));
POLLAB_TWINS(int, Type_create_hindexed_block, (int count, int length, const MPI_Aint offsets[], MPI_Datatype old, MPI_Datatype* made));
POLLAB_TWINS(int, Type_create_struct, (int count, const int lengths[], const MPI_Aint offsets[], const MPI_Datatype types[], MPI_Datatype* made));
POLLAB_TWINS(int, Type_struct, (int count, int lengths[], MPI_Aint offsets[], MPI_Datatype types[], MPI_Datatype* made));
POLLAB_TWINS(int, Type_create_subarray, (int dimensions, const int sizes[], const int subsizes[], const int starts[], int order, MPI_Datatype old, MPI_Datatype* made));
POLLAB_TWINS(int, Type_create_resized, (MPI_Datatype old, MPI_Aint lower, MPI_Aint extent, MPI_Datatype* made));
POLLAB_TWINS(int, Type_dup, (MPI_Datatype old, MPI_Datatype* made));
POLLAB_TWINS(int, Type_commit, (MPI_Datatype* type));
POLLAB_TWINS(int, Type_free, (MPI_Datatype* type));
POLLAB_TWINS(int, Type_size, (MPI_Datatype type, int* size));
POLLAB_TWINS(int, Type_size_x, (MPI_Datatype type, MPI_Count* size));
POLLAB_TWINS(int, Type_extent, (MPI_Datatype type, MPI_Aint* extent));
POLLAB_TWINS(int, Type_get_extent, (MPI_Datatype type, MPI_Aint* lower, MPI_Aint* extent));
POLLAB_TWINS(int, Type_get_extent_x, (MPI_Datatype type, MPI_Count* lower, MPI_Count* extent));
POLLAB_TWINS(int, Type_get_true_extent, (MPI_Datatype type, MPI_Aint* lower, MPI_Aint* extent));
POLLAB_TWINS(int, Type_get_true_extent_x, (MPI_Datatype type, MPI_Count* lower, MPI_Count* extent));
POLLAB_TWINS(int, Type_get_name, (MPI_Datatype type, char* name, int* length));
POLLAB_TWINS(int, Type_set_name, (MPI_Datatype type, const char* name));
POLLAB_TWINS(int, Get_address, (const void* location, MPI_Aint* address));
POLLAB_TWINS(int, Address, (void* location, MPI_Aint* address));
POLLAB_TWINS(MPI_Aint, Aint_add, (MPI_Aint base, MPI_Aint offset));
POLLAB_TWINS(MPI_Aint, Aint_diff, (MPI_Aint address, MPI_Aint base));
POLLAB_TWINS(int, Pack, (const void* data, int count, MPI_Datatype type, void* packed, int size, int* position, MPI_Comm comm));
POLLAB_TWINS(int, Unpack, (const void* packed, int size, int* position, void* buffer, int count, MPI_Datatype type, MPI_Comm comm));
POLLAB_TWINS(int, Pack_size, (int count, MPI_Datatype type, MPI_Comm comm, int* size));

/* Collectives */
POLLAB_TWINS(int, Barrier, (MPI_Comm comm));
POLLAB_TWINS(int, Bcast, (void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm));
POLLAB_TWINS(int, Gather, (const void* data, int send_count, MPI_Datatype send_type, void* buffer, int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm));
POLLAB_TWINS(int, Gatherv, (const void* data, int send_count, MPI_Datatype send_type, void* buffer, const int receive_counts[], const int receive_offsets[], MPI_Datatype receive_type, int root, MPI_Comm comm));
POLLAB_TWINS(int, Scatter, (const void* data, int send_count, MPI_Datatype send_type, void* buffer, int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm));
POLLAB_TWINS(int, Scatterv, (const void* data, const int send_counts[], const int send_offsets[], MPI_Datatype send_type, void* buffer, int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm));
POLLAB_TWINS(int, Allgather, (const void* data, int send_count, MPI_Datatype send_type, void* buffer, int receive_count, MPI_Datatype receive_type, MPI_Comm comm));
POLLAB_TWINS(int, Allgatherv, (const void* data, int send_count, MPI_Datatype send_type, void* buffer, const int receive_counts[], const int receive_offsets[], MPI_Datatype receive_type, MPI_Comm comm));
POLLAB_TWINS(int, Alltoall, (const void* data, int send_count, MPI_Datatype send_type, void* buffer, int receive_count, MPI_Datatype receive_type, MPI_Comm comm));
POLLAB_TWINS(int, Alltoallv, (const void* data, const int send_counts[], const int send_offsets[], MPI_Datatype send_type, void* buffer, const int receive_counts[], const int receive_offsets[], MPI_Datatype receive_type, MPI_Comm comm));
POLLAB_TWINS(int, Alltoallw, (const void* data, const int send_counts[], const int send_offsets[], const MPI_Datatype send_types[], void* buffer, const int receive_counts[], const int receive_offsets[], const MPI_Datatype receive_types[], MPI_Comm comm));
POLLAB_TWINS(int, Reduce, (const void* data, void* result, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm));
POLLAB_TWINS(int, Allreduce, (const void* data, void* result, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm));
POLLAB_TWINS(int, Reduce_scatter, (const void* data, void* result, const int counts[], MPI_Datatype type, MPI_Op op, MPI_Comm comm));
POLLAB_TWINS(int, Reduce_scatter_block, (const void* data, void* result, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm));
POLLAB_TWINS(int, Scan, (const void* data, void* result, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm));
POLLAB_TWINS(int, Exscan, (const void* data, void* result, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm));

/* Non-blocking collectives */
POLLAB_TWINS(int, Ibarrier, (MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Ibcast, (void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Igather, (const void* data, int send_count, MPI_Datatype send_type, void* buffer, int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Igatherv, (const void* data, int send_count, MPI_Datatype send_type, void* buffer, const int receive_counts[], const int receive_offsets[], MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Iscatter, (const void* data, int send_count, MPI_Datatype send_type, void* buffer, int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Iscatterv, (const void* data, const int send_counts[], const int send_offsets[], MPI_Datatype send_type, void* buffer, int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Iallgather, (const void* data, int send_count, MPI_Datatype send_type, void* buffer, int receive_count, MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Iallgatherv, (const void* data, int send_count, MPI_Datatype send_type, void* buffer, const int receive_counts[], const int receive_offsets[], MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Ialltoall, (const void* data, int send_count, MPI_Datatype send_type, void* buffer, int receive_count, MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Ialltoallv, (const void* data, const int send_counts[], const int send_offsets[], MPI_Datatype send_type, void* buffer, const int receive_counts[], const int receive_offsets[], MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Ialltoallw, (const void* data, const int send_counts[], const int send_offsets[], const MPI_Datatype send_types[], void* buffer, const int receive_counts[], const int receive_offsets[], const MPI_Datatype receive_types[], MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Ireduce, (const void* data, void* result, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Iallreduce, (const void* data, void* result, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Ireduce_scatter, (const void* data, void* result, const int counts[], MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Ireduce_scatter_block, (const void* data, void* result, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Iscan, (const void* data, void* result, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Request* request));
POLLAB_TWINS(int, Iexscan, (const void* data, void* result, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Request* request));

/* Reductions */
POLLAB_TWINS(int, Op_create, (MPI_User_function* function, int commutative, MPI_Op* op));
POLLAB_TWINS(int, Op_free, (MPI_Op* op));
POLLAB_TWINS(int, Op_commutative, (MPI_Op op, int* commutative));
POLLAB_TWINS(int, Reduce_local, (const void* data, void* result, int count, MPI_Datatype type, MPI_Op op));

/* Groups */
POLLAB_TWINS(int, Group_size, (MPI_Group group, int* size));
POLLAB_TWINS(int, Group_rank, (MPI_Group group, int* rank));
POLLAB_TWINS(int, Group_translate_ranks, (MPI_Group from, int count, const int ranks[], MPI_Group to, int translated[]));
POLLAB_TWINS(int, Group_compare, (MPI_Group first, MPI_Group second, int* result));
POLLAB_TWINS(int, Group_union, (MPI_Group first, MPI_Group second, MPI_Group* made));
POLLAB_TWINS(int, Group_intersection, (MPI_Group first, MPI_Group second, MPI_Group* made));
POLLAB_TWINS(int, Group_difference, (MPI_Group first, MPI_Group second, MPI_Group* made));
POLLAB_TWINS(int, Group_incl, (MPI_Group group, int count, const int ranks[], MPI_Group* made));
POLLAB_TWINS(int, Group_excl, (MPI_Group group, int count, const int ranks[], MPI_Group* made));
POLLAB_TWINS(int, Group_range_incl, (MPI_Group group, int count, int ranges[][3], MPI_Group* made));
POLLAB_TWINS(int, Group_range_excl, (MPI_Group group, int count, int ranges[][3], MPI_Group* made));
POLLAB_TWINS(int, Group_free, (MPI_Group* group));

/* Communicators */
POLLAB_TWINS(int, Comm_rank, (MPI_Comm comm, int* rank));
POLLAB_TWINS(int, Comm_size, (MPI_Comm comm, int* size));
POLLAB_TWINS(int, Comm_group, (MPI_Comm comm, MPI_Group* group));
POLLAB_TWINS(int, Comm_compare, (MPI_Comm first, MPI_Comm second, int* result));
POLLAB_TWINS(int, Comm_dup, (MPI_Comm comm, MPI_Comm* made));
POLLAB_TWINS(int, Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm* made));
POLLAB_TWINS(int, Comm_split_type, (MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm* made));
POLLAB_TWINS(int, Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm* made));
POLLAB_TWINS(int, Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* made));
POLLAB_TWINS(int, Comm_free, (MPI_Comm* comm));
POLLAB_TWINS(int, Comm_get_name, (MPI_Comm comm, char* name, int* length));
POLLAB_TWINS(int, Comm_set_name, (MPI_Comm comm, const char* name));
POLLAB_TWINS(int, Comm_test_inter, (MPI_Comm comm, int* flag));
POLLAB_TWINS(int, Comm_remote_size, (MPI_Comm comm, int* size));
POLLAB_TWINS(int, Comm_remote_group, (MPI_Comm comm, MPI_Group* group));
POLLAB_TWINS(int, Intercomm_create, (MPI_Comm local, int local_leader, MPI_Comm bridge, int remote_leader, int tag, MPI_Comm* made));
POLLAB_TWINS(int, Intercomm_merge, (MPI_Comm comm, int high, MPI_Comm* made));

/* Attributes */
POLLAB_TWINS(int, Comm_create_keyval, (MPI_Comm_copy_attr_function* copy, MPI_Comm_delete_attr_function* erase, int* key, void* state));
POLLAB_TWINS(int, Comm_free_keyval, (int* key));
POLLAB_TWINS(int, Comm_set_attr, (MPI_Comm comm, int key, void* value));
POLLAB_TWINS(int, Comm_get_attr, (MPI_Comm comm, int key, void* value, int* flag));
POLLAB_TWINS(int, Comm_delete_attr, (MPI_Comm comm, int key));
POLLAB_TWINS(int, Attr_get, (MPI_Comm comm, int key, void* value, int* flag));

/* Cartesian topologies */
POLLAB_TWINS(int, Dims_create, (int ranks, int dimensions, int extents[]));
POLLAB_TWINS(int, Cart_create, (MPI_Comm comm, int dimensions, const int extents[], const int periodic[], int reorder, MPI_Comm* made));
POLLAB_TWINS(int, Cart_sub, (MPI_Comm comm, const int kept[], MPI_Comm* made));
POLLAB_TWINS(int, Cart_get, (MPI_Comm comm, int capacity, int extents[], int periodic[], int coordinates[]));
POLLAB_TWINS(int, Cartdim_get, (MPI_Comm comm, int* dimensions));
POLLAB_TWINS(int, Cart_coords, (MPI_Comm comm, int rank, int capacity, int coordinates[]));
POLLAB_TWINS(int, Cart_rank, (MPI_Comm comm, const int coordinates[], int* rank));
POLLAB_TWINS(int, Cart_shift, (MPI_Comm comm, int dimension, int distance, int* from, int* to));
POLLAB_TWINS(int, Topo_test, (MPI_Comm comm, int* kind));

/* Info objects */
POLLAB_TWINS(int, Info_create, (MPI_Info* info));
POLLAB_TWINS(int, Info_dup, (MPI_Info info, MPI_Info* made));
POLLAB_TWINS(int, Info_set, (MPI_Info info, const char* key, const char* value));
POLLAB_TWINS(int, Info_get, (MPI_Info info, const char* key, int capacity, char* value, int* flag));
POLLAB_TWINS(int, Info_get_valuelen, (MPI_Info info, const char* key, int* length, int* flag));
POLLAB_TWINS(int, Info_get_nkeys, (MPI_Info info, int* count));
POLLAB_TWINS(int, Info_get_nthkey, (MPI_Info info, int index, char* key));
POLLAB_TWINS(int, Info_delete, (MPI_Info info, const char* key));
POLLAB_TWINS(int, Info_free, (MPI_Info* info));

/* Not implemented: declared because shared utility code often names them. A call fails by name. */
POLLAB_TWINS(int, Dist_graph_neighbors, (MPI_Comm comm, int in_capacity, int sources[], int source_weights[], int out_capacity, int destinations[], int destination_weights[]));
POLLAB_TWINS(int, Win_create, (void* base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, MPI_Win* win));
POLLAB_TWINS(int, Win_allocate, (MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* address, MPI_Win* win));
POLLAB_TWINS(int, Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win* win));
POLLAB_TWINS(int, Win_attach, (MPI_Win win, void* base, MPI_Aint size));
POLLAB_TWINS(int, Win_fence, (int assertion, MPI_Win win));
POLLAB_TWINS(int, Put, (const void* data, int count, MPI_Datatype type, int to, MPI_Aint offset, int target_count, MPI_Datatype target_type, MPI_Win win));
POLLAB_TWINS(int, Get, (void* buffer, int count, MPI_Datatype type, int from, MPI_Aint offset, int target_count, MPI_Datatype target_type, MPI_Win win));
POLLAB_TWINS(int, Win_free, (MPI_Win* win));
POLLAB_TWINS(int, Win_create_keyval, (MPI_Win_copy_attr_function* copy, MPI_Win_delete_attr_function* erase, int* key, void* state));
POLLAB_TWINS(int, Win_free_keyval, (int* key));
POLLAB_TWINS(int, Win_get_attr, (MPI_Win win, int key, void* value, int* flag));
POLLAB_TWINS(int, Win_set_attr, (MPI_Win win, int key, void* value));

#undef POLLAB_TWINS
/* clang-format on */

#endif
