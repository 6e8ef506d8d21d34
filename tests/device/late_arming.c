// Prints whether arming a queue that already holds a completion raises an event.
#include <infiniband/verbs.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  struct ibv_context* device = ibv_open_device(ibv_get_device_list(NULL)[0]);
  struct ibv_comp_channel* channel = ibv_create_comp_channel(device);
  struct ibv_cq* queue = ibv_create_cq(device, 1, NULL, channel, 0);
  struct ibv_qp_init_attr wanted = {
      .send_cq = queue, .recv_cq = queue, .cap = {1, 1, 1, 1}, .qp_type = IBV_QPT_RC};
  struct ibv_qp* pair = ibv_create_qp(ibv_alloc_pd(device), &wanted);
  struct ibv_qp_attr state = {.qp_state = IBV_QPS_INIT, .port_num = 1};
  ibv_modify_qp(pair, &state, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
  struct ibv_recv_wr receive = {0}, *refused;
  ibv_post_recv(pair, &receive, &refused);
  // That flushes the receive.
  state.qp_state = IBV_QPS_ERR;
  ibv_modify_qp(pair, &state, IBV_QP_STATE);
  usleep(100);

  ibv_req_notify_cq(queue, 0);
  struct pollfd events = {.fd = channel->fd, .events = POLLIN};
  const int event_count = poll(&events, 1, 10);
  struct ibv_wc completion;
  printf("%d events, %d completions\n", event_count, ibv_poll_cq(queue, 1, &completion));
}
