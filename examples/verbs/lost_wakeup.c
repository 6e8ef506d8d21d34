/* A ping-pong over verbs with a race in it, for the simulated device to find.
 *
 *   cc lost_wakeup.c -o lost_wakeup -libverbs
 *   pollab exec -n 2 --backend device --set platform.compute_scale=0 --set seed=1 -- ./lost_wakeup
 *
 * Most seeds pass. One that hangs does so every time. With --fixed, none does.
 */
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { rounds = 50 };

static struct ibv_comp_channel* channel;
static struct ibv_cq* queue;
static struct ibv_qp* pair;

static void require(int holds, const char* what) {
  if (holds) return;
  perror(what);
  exit(1);
}

/* Sends a line of PMI-1 to the launcher, and returns the answer. */
static const char* ask_launcher(const char* request) {
  static FILE* answers;
  static char answer[256];
  const int descriptor = atoi(getenv("PMI_FD"));
  if (answers == NULL) answers = fdopen(descriptor, "r");
  dprintf(descriptor, "%s\n", request);
  require(fgets(answer, sizeof answer, answers) != NULL, request);
  return answer;
}

static void make_pair(void) {
  struct ibv_device* device = ibv_get_device_list(NULL)[0];
  require(device != NULL, "ibv_get_device_list");
  struct ibv_context* context = ibv_open_device(device);
  channel = ibv_create_comp_channel(context);
  queue = ibv_create_cq(context, rounds, NULL, channel, 0);
  struct ibv_qp_init_attr wanted = {
      .send_cq = queue, .recv_cq = queue, .cap = {rounds, rounds, 1, 1}, .qp_type = IBV_QPT_RC};
  pair = ibv_create_qp(ibv_alloc_pd(context), &wanted);
  require(pair != NULL, "ibv_create_qp");
}

static void change_pair(struct ibv_qp_attr wanted, int fields) {
  require(ibv_modify_qp(pair, &wanted, IBV_QP_STATE | fields) == 0, "ibv_modify_qp");
}

static void connect_pair(int rank) {
  struct ibv_port_attr port;
  ibv_query_port(pair->context, 1, &port);
  char line[128];
  unsigned lid = 0, number = 0;
  ask_launcher("cmd=init pmi_version=1 pmi_subversion=1");
  snprintf(line, sizeof line, "cmd=put key=%d value=%u:%u", rank, port.lid, pair->qp_num);
  ask_launcher(line);
  ask_launcher("cmd=barrier_in");
  snprintf(line, sizeof line, "cmd=get key=%d", 1 - rank);
  sscanf(strstr(ask_launcher(line), "value="), "value=%u:%u", &lid, &number);

  change_pair((struct ibv_qp_attr){.qp_state = IBV_QPS_INIT, .port_num = 1},
              IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
  for (int round = 0; round < rounds; ++round) {
    struct ibv_recv_wr receive = {0}, *refused;
    require(ibv_post_recv(pair, &receive, &refused) == 0, "ibv_post_recv");
  }
  change_pair((struct ibv_qp_attr){.qp_state = IBV_QPS_RTR,
                                   .path_mtu = IBV_MTU_1024,
                                   .dest_qp_num = number,
                                   .ah_attr = {.dlid = lid, .port_num = 1}},
              IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                  IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
  change_pair((struct ibv_qp_attr){.qp_state = IBV_QPS_RTS, .timeout = 14, .retry_cnt = 7},
              IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
                  IBV_QP_MAX_QP_RD_ATOMIC);
  ask_launcher("cmd=barrier_in");
}

static void send_message(void) {
  struct ibv_send_wr request = {.opcode = IBV_WR_SEND}, *refused;
  require(ibv_post_send(pair, &request, &refused) == 0, "ibv_post_send");
}

static int has_message(void) {
  struct ibv_wc completion;
  return ibv_poll_cq(queue, 1, &completion) == 1;
}

/* Spins for a while, and then sleeps. */
static void await_message(int polls, int is_fixed) {
  while (polls-- > 0) {
    if (has_message()) return;
  }
  do {
    ibv_req_notify_cq(queue, 0);
    /* The race: a message that landed between the last poll and that request raises no event. */
    if (is_fixed && has_message()) return;
    struct ibv_cq* woken;
    void* context;
    require(ibv_get_cq_event(channel, &woken, &context) == 0, "ibv_get_cq_event");
    ibv_ack_cq_events(queue, 1);
  } while (!has_message());
}

int main(int count, char** words) {
  const int is_fixed = count > 1 && strcmp(words[1], "--fixed") == 0;
  require(getenv("PMI_FD") != NULL, "start two ranks with pollab exec");
  const int rank = atoi(getenv("PMI_RANK"));
  make_pair();
  connect_pair(rank);

  for (int round = 0; round < rounds; ++round) {
    if (rank == 0) {
      send_message();
      await_message(3 * round, is_fixed);
    } else {
      while (!has_message()) {
      }
      send_message();
    }
  }
  ask_launcher("cmd=barrier_in");
  if (rank == 0) printf("%d rounds passed\n", rounds);
  return 0;
}
