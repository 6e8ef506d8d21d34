// What the device lacks. These names exist so that programs and libraries that mention them load.
//
// This file does not include verbs.h. The functions read no argument, so one shape serves for all.
#include <cerrno>

#define POLLAB_STUB(Result, name, value)                            \
  extern "C" __attribute__((visibility("default"))) Result name() { \
    errno = EOPNOTSUPP;                                             \
    return value;                                                   \
  }
#define NO_OBJECT(name) POLLAB_STUB(void*, name, nullptr)
#define REFUSED(name) POLLAB_STUB(int, name, EOPNOTSUPP)
#define FAILS(name) POLLAB_STUB(int, name, -1)
#define IGNORED(name) \
  extern "C" __attribute__((visibility("default"))) void name() {}

// clang-format off

// Multicast, Ethernet, sharing objects between processes, and other devices' memory.
REFUSED(ibv_attach_mcast) REFUSED(ibv_detach_mcast) REFUSED(ibv_query_ece) REFUSED(ibv_set_ece)
FAILS(ibv_rereg_mr) FAILS(ibv_resolve_eth_l2_from_gid)
NO_OBJECT(ibv_import_device) NO_OBJECT(ibv_import_pd) NO_OBJECT(ibv_import_mr)
NO_OBJECT(ibv_import_dm) NO_OBJECT(ibv_reg_dmabuf_mr)
IGNORED(ibv_unimport_pd) IGNORED(ibv_unimport_mr) IGNORED(ibv_unimport_dm)

// For the answers of the kernel's connection manager, which the device has none of.
IGNORED(ibv_copy_ah_attr_from_kern) IGNORED(ibv_copy_qp_attr_from_kern)
IGNORED(ibv_copy_path_rec_from_kern) IGNORED(ibv_copy_path_rec_to_kern)

// The interface for providers, such as libmlx5. They register themselves, and are never called.
extern "C" { __attribute__((visibility("default"))) bool verbs_allow_disassociate_destroy = false; }
IGNORED(verbs_register_driver_34) IGNORED(verbs_set_ops) IGNORED(verbs_init_cq)
IGNORED(verbs_uninit_context) IGNORED(__verbs_log)
NO_OBJECT(verbs_open_device) NO_OBJECT(_verbs_init_and_alloc_context)
FAILS(ibv_read_ibdev_sysfs_file)
REFUSED(execute_ioctl) REFUSED(__ioctl_final_num_attrs) REFUSED(ibv_cmd_advise_mr)
REFUSED(ibv_cmd_alloc_dm) REFUSED(ibv_cmd_alloc_mw) REFUSED(ibv_cmd_alloc_pd)
REFUSED(ibv_cmd_attach_mcast) REFUSED(ibv_cmd_close_xrcd) REFUSED(ibv_cmd_create_ah)
REFUSED(ibv_cmd_create_counters) REFUSED(ibv_cmd_create_cq) REFUSED(ibv_cmd_create_cq_ex)
REFUSED(ibv_cmd_create_flow) REFUSED(ibv_cmd_create_flow_action_esp) REFUSED(ibv_cmd_create_qp)
REFUSED(ibv_cmd_create_qp_ex) REFUSED(ibv_cmd_create_qp_ex2) REFUSED(ibv_cmd_create_rwq_ind_table)
REFUSED(ibv_cmd_create_srq) REFUSED(ibv_cmd_create_srq_ex) REFUSED(ibv_cmd_create_wq)
REFUSED(ibv_cmd_dealloc_mw) REFUSED(ibv_cmd_dealloc_pd) REFUSED(ibv_cmd_dereg_mr)
REFUSED(ibv_cmd_destroy_ah) REFUSED(ibv_cmd_destroy_counters) REFUSED(ibv_cmd_destroy_cq)
REFUSED(ibv_cmd_destroy_flow) REFUSED(ibv_cmd_destroy_flow_action) REFUSED(ibv_cmd_destroy_qp)
REFUSED(ibv_cmd_destroy_rwq_ind_table) REFUSED(ibv_cmd_destroy_srq) REFUSED(ibv_cmd_destroy_wq)
REFUSED(ibv_cmd_detach_mcast) REFUSED(ibv_cmd_free_dm) REFUSED(ibv_cmd_get_context)
REFUSED(ibv_cmd_modify_cq) REFUSED(ibv_cmd_modify_flow_action_esp) REFUSED(ibv_cmd_modify_qp)
REFUSED(ibv_cmd_modify_qp_ex) REFUSED(ibv_cmd_modify_srq) REFUSED(ibv_cmd_modify_wq)
REFUSED(ibv_cmd_open_qp) REFUSED(ibv_cmd_open_xrcd) REFUSED(ibv_cmd_poll_cq)
REFUSED(ibv_cmd_post_recv) REFUSED(ibv_cmd_post_send) REFUSED(ibv_cmd_post_srq_recv)
REFUSED(ibv_cmd_query_context) REFUSED(ibv_cmd_query_device_any) REFUSED(ibv_cmd_query_mr)
REFUSED(ibv_cmd_query_port) REFUSED(ibv_cmd_query_qp) REFUSED(ibv_cmd_query_srq)
REFUSED(ibv_cmd_read_counters) REFUSED(ibv_cmd_reg_dm_mr) REFUSED(ibv_cmd_reg_dmabuf_mr)
REFUSED(ibv_cmd_reg_mr) REFUSED(ibv_cmd_req_notify_cq) REFUSED(ibv_cmd_rereg_mr)
REFUSED(ibv_cmd_resize_cq)

    // clang-format on
