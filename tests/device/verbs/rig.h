/* Two queue pairs of one process, connected to each other. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition)                                          \
  do {                                                            \
    if (!(condition)) {                                           \
      fprintf(stderr, "line %d: not %s\n", __LINE__, #condition); \
      exit(1);                                                    \
    }                                                             \
  } while (0)
#define EXPECT(queue, wanted_id, wanted_status) \
  CHECK(next(queue).wr_id == (wanted_id) && last.status == (wanted_status))

enum {
  remote_rights = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC,
  datagram_key = 77,
  depth = 8
};

struct End {
  struct ibv_cq* queue;
  struct ibv_qp* pair;
  struct ibv_mr* region;
  uint16_t partition_index;
  _Alignas(8) char memory[8192];
};

static struct ibv_context* context;
static struct ibv_pd* domain;
static struct ibv_comp_channel* channel;
static struct ibv_ah_attr path;
static struct End a, b;
static struct ibv_wc last;

static void open_device(struct ibv_device* device) {
  struct ibv_port_attr port;
  context = ibv_open_device(device);
  CHECK(context != NULL && ibv_query_port(context, 1, &port) == 0);
  path = (struct ibv_ah_attr){.dlid = port.lid, .port_num = 1};
  domain = ibv_alloc_pd(context);
  channel = ibv_create_comp_channel(context);
}

static int change(struct End* end, struct ibv_qp_attr wanted, int fields) {
  return ibv_modify_qp(end->pair, &wanted, IBV_QP_STATE | fields);
}

static void make_end(struct End* end, enum ibv_qp_type type, struct ibv_srq* shared) {
  memset(end->memory, 0, sizeof end->memory);
  end->queue = ibv_create_cq(context, 2 * depth, end, channel, 0);
  end->region =
      ibv_reg_mr(domain, end->memory, sizeof end->memory, IBV_ACCESS_LOCAL_WRITE | remote_rights);
  struct ibv_qp_init_attr_ex wanted = {
      .send_cq = end->queue,
      .recv_cq = end->queue,
      .srq = shared,
      .cap = {depth, depth, 2, 2, 64},
      .qp_type = type,
      .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
      .pd = domain,
      .send_ops_flags = IBV_QP_EX_WITH_SEND | (type == IBV_QPT_RC ? IBV_QP_EX_WITH_RDMA_WRITE : 0)};
  end->pair = ibv_create_qp_ex(context, &wanted);
  CHECK(end->pair != NULL);
}

static void connect_end(struct End* end, const struct End* peer, int not_ready_retries) {
  CHECK(!change(end,
                (struct ibv_qp_attr){.qp_state = IBV_QPS_INIT,
                                     .qp_access_flags = remote_rights,
                                     .pkey_index = end->partition_index,
                                     .port_num = path.port_num},
                IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
  CHECK(!change(end,
                (struct ibv_qp_attr){.qp_state = IBV_QPS_RTR,
                                     .path_mtu = IBV_MTU_1024,
                                     .dest_qp_num = peer->pair->qp_num,
                                     .ah_attr = path,
                                     .max_dest_rd_atomic = 2,
                                     .min_rnr_timer = 1},
                IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                    IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
  CHECK(!change(end,
                (struct ibv_qp_attr){.qp_state = IBV_QPS_RTS,
                                     .max_rd_atomic = 2,
                                     .timeout = 2,
                                     .retry_cnt = 2,
                                     .rnr_retry = not_ready_retries},
                IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
                    IBV_QP_MAX_QP_RD_ATOMIC));
}

static void connect_both(struct ibv_srq* shared_by_b, int not_ready_retries) {
  make_end(&a, IBV_QPT_RC, NULL);
  make_end(&b, IBV_QPT_RC, shared_by_b);
  connect_end(&a, &b, not_ready_retries);
  connect_end(&b, &a, not_ready_retries);
}

static void make_datagram_end(struct End* end) {
  make_end(end, IBV_QPT_UD, NULL);
  CHECK(!change(end,
                (struct ibv_qp_attr){.qp_state = IBV_QPS_INIT, .qkey = datagram_key, .port_num = 1},
                IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY));
  CHECK(!change(end, (struct ibv_qp_attr){.qp_state = IBV_QPS_RTR}, 0));
  CHECK(!change(end, (struct ibv_qp_attr){.qp_state = IBV_QPS_RTS}, IBV_QP_SQ_PSN));
}

static struct ibv_sge piece(struct End* end, size_t offset, uint32_t bytes) {
  return (struct ibv_sge){(uintptr_t)end->memory + offset, bytes, end->region->lkey};
}

static int receive(struct End* end, uint64_t id, struct ibv_sge into) {
  struct ibv_recv_wr request = {id, NULL, &into, 1}, *refused;
  return ibv_post_recv(end->pair, &request, &refused);
}

/* A signalled request from a, for the start of b's memory. */
static struct ibv_send_wr request_of(enum ibv_wr_opcode opcode, uint64_t id) {
  struct ibv_send_wr request = {.wr_id = id, .opcode = opcode, .send_flags = IBV_SEND_SIGNALED};
  if (opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
    request.wr.atomic.remote_addr = (uintptr_t)b.memory;
    request.wr.atomic.rkey = b.region->rkey;
  } else {
    request.wr.rdma.remote_addr = (uintptr_t)b.memory;
    request.wr.rdma.rkey = b.region->rkey;
  }
  return request;
}

static int post(struct ibv_send_wr request, struct ibv_sge data) {
  struct ibv_send_wr* refused;
  request.sg_list = &data;
  request.num_sge = 1;
  return ibv_post_send(a.pair, &request, &refused);
}

static struct ibv_wc next(struct ibv_cq* queue) {
  while (ibv_poll_cq(queue, 1, &last) == 0) {
  }
  return last;
}

static int stays_empty(struct ibv_cq* queue) {
  usleep(200);
  return ibv_poll_cq(queue, 1, &last) == 0;
}

static int stays_unreadable(int descriptor) {
  return poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, 1) == 0;
}

static enum ibv_event_type next_event(void) {
  struct ibv_async_event event;
  CHECK(ibv_get_async_event(context, &event) == 0);
  ibv_ack_async_event(&event);
  return event.event_type;
}

static enum ibv_qp_state state_of(struct End* end) {
  struct ibv_qp_attr attributes;
  struct ibv_qp_init_attr made_with;
  CHECK(ibv_query_qp(end->pair, &attributes, IBV_QP_STATE, &made_with) == 0);
  return attributes.qp_state;
}
