/* Prints what the device does in the case that its argument names. It runs as one rank. */
#define _GNU_SOURCE
#include "rig.h"

static void say(const char* name, int error) {
  printf("%s=%s\n", name, error == 0 ? "0" : strerrorname_np(error));
}

static const char* outcome_of_write(void) {
  CHECK(!post(request_of(IBV_WR_RDMA_WRITE, 1), piece(&a, 0, 8)));
  if (next(a.queue).status == IBV_WC_SUCCESS) return "arrives";
  CHECK(last.status == IBV_WC_RETRY_EXC_ERR);
  return "unanswered";
}

/* The last in the table is routed. */
static void address_by_gid(void) {
  struct ibv_gid_entry entry;
  for (int index = 0; ibv_query_gid_ex(context, 1, index, &entry, 0) == 0; ++index) {
    path.is_global = 1;
    path.grh = (struct ibv_global_route){.dgid = entry.gid, .sgid_index = index, .hop_limit = 9};
  }
}

static void ask_for_pair(const char* name, uint32_t entries, uint32_t inline_bytes) {
  struct ibv_cq* queue = ibv_create_cq(context, 1, NULL, NULL, 0);
  struct ibv_qp_init_attr wanted = {
      NULL, queue, queue, NULL, {entries, 1, 1, 1, inline_bytes}, IBV_QPT_RC, 0};
  errno = EDOM;
  if (ibv_create_qp(domain, &wanted) == NULL) return say(name, errno);
  printf("%s=%u,%u\n", name, wanted.cap.max_send_wr, wanted.cap.max_inline_data);
}

static void make(void) {
  struct ibv_device_attr limits;
  CHECK(!ibv_query_device(context, &limits));
  printf("name=%s\nmax_qp=%d\n", context->device->name, limits.max_qp);
  ask_for_pair("small", 100, 64);
  ask_for_pair("inline", 100, 828);
  ask_for_pair("deepest", limits.max_qp_wr, 0);
  struct ibv_srq* shared = ibv_create_srq(domain, &(struct ibv_srq_init_attr){NULL, {1, 1, 0}});
  say("shared", shared != NULL ? 0 : errno);
  say("by_lid", ibv_create_ah(domain, &path) != NULL ? 0 : errno);

  address_by_gid();
  connect_both(NULL, 7);
  printf("in_order=%d\n", ibv_query_qp_data_in_order(a.pair, IBV_WR_RDMA_WRITE, 0));
  struct ibv_send_wr inlined = request_of(IBV_WR_RDMA_WRITE, 1);
  inlined.send_flags |= IBV_SEND_INLINE;
  say("long_inline", post(inlined, piece(&a, 0, 2000)));
  printf("by_gid=%s\n", outcome_of_write());
  say("atomic", post(request_of(IBV_WR_ATOMIC_FETCH_AND_ADD, 2), piece(&a, 0, 8)));
  CHECK(!post(request_of(IBV_WR_RDMA_WRITE, 3), piece(&a, 0, 8)));
  usleep(100);
  CHECK(!ibv_req_notify_cq(a.queue, 0));
  printf("event_on_arming=%d\n", !stays_unreadable(channel->fd));

  path.grh.dgid.raw[11] ^= 1;
  connect_both(NULL, 7);
  printf("wrong_gid=%s\n", outcome_of_write());
}

static void ports(void) {
  struct ibv_port_attr port;
  for (uint8_t number = 1; ibv_query_port(context, number, &port) == 0; ++number) {
    path = (struct ibv_ah_attr){.dlid = 1, .port_num = number};
    connect_both(NULL, 7);
    printf("port%d=%s,%s\n", number, ibv_port_state_str(port.state), outcome_of_write());
  }
}

static void partitions(void) {
  for (int pair = 0; pair < 3; ++pair) {
    a.partition_index = (uint16_t[]){0, 1, 1}[pair];
    b.partition_index = (uint16_t[]){0, 1, 2}[pair];
    connect_both(NULL, 7);
    printf("%d_to_%d=%s\n", a.partition_index, b.partition_index, outcome_of_write());
  }
}

static void pairs(void) {
  struct ibv_cq* queue = ibv_create_cq(context, 1, NULL, NULL, 0);
  struct ibv_qp_init_attr wanted = {NULL, queue, queue, NULL, {1, 1, 1, 1, 0}, IBV_QPT_RC, 0};
  int count = 0;
  while (count < 100 && ibv_create_qp(domain, &wanted) != NULL) ++count;
  printf("%s_%s=%d,%s\n", context->device->name, getenv("PMI_RANK"), count, strerrorname_np(errno));
  usleep(100000);
}

static void order(void) {
  enum { bytes = 96 };
  connect_both(NULL, 7);
  printf("in_order=%d\n", ibv_query_qp_data_in_order(a.pair, IBV_WR_RDMA_WRITE, 0));
  memset(a.memory, 'x', bytes);
  CHECK(!post(request_of(IBV_WR_RDMA_WRITE, 1), piece(&a, 0, bytes)));
  while (b.memory[0] == 0 || b.memory[bytes - 1] == 0) ibv_poll_cq(b.queue, 1, &last);
  printf("whole_at_last_byte=%d\n", memcmp(a.memory, b.memory, bytes) == 0);

  memset(a.memory, 'y', bytes);
  CHECK(!receive(&b, 2, piece(&b, 0, 0)));
  CHECK(!post(request_of(IBV_WR_RDMA_WRITE_WITH_IMM, 1), piece(&a, 0, bytes)));
  EXPECT(b.queue, 2, IBV_WC_SUCCESS);
  printf("whole_at_completion=%d\n", memcmp(a.memory, b.memory, bytes) == 0);
}

static void neighbours(void) {
  address_by_gid();
  say("own", ibv_create_ah(domain, &path) != NULL ? 0 : errno);
  ++path.grh.dgid.raw[15];
  say("first", ibv_create_ah(domain, &path) != NULL ? 0 : errno);
  say("second", ibv_create_ah(domain, &path) != NULL ? 0 : errno);
}

static void registrations(void) {
  printf("failed=");
  for (int ordinal = 1; ordinal <= 40; ++ordinal) {
    if (ibv_reg_mr(domain, a.memory, 8, 0) == NULL)
      printf("%d:%s,", ordinal, strerrorname_np(errno));
  }
  printf("\n");
}

static void datagrams(void) {
  make_datagram_end(&a);
  make_datagram_end(&b);
  struct ibv_send_wr request = request_of(IBV_WR_SEND_WITH_IMM, 1);
  request.wr.ud.ah = ibv_create_ah(domain, &path);
  request.wr.ud.remote_qpn = b.pair->qp_num;
  request.wr.ud.remote_qkey = datagram_key;
  for (int id = 0; id < depth; ++id) CHECK(!receive(&b, id, piece(&b, 0, 100)));
  for (request.imm_data = 1; request.imm_data <= 4; ++request.imm_data) {
    CHECK(!post(request, piece(&a, 0, 8)));
    EXPECT(a.queue, 1, IBV_WC_SUCCESS);
  }
  printf("arrived=");
  while (!stays_empty(b.queue)) printf("%u", last.imm_data);
  printf("\n");
}

static void outage(void) {
  struct ibv_port_attr port;
  CHECK(next_event() == IBV_EVENT_PORT_ERR && !ibv_query_port(context, 1, &port));
  connect_both(NULL, 7);
  printf("during=%s,%s\n", ibv_port_state_str(port.state), outcome_of_write());
  CHECK(next_event() == IBV_EVENT_PORT_ACTIVE && !ibv_query_port(context, 1, &port));
  connect_both(NULL, 7);
  printf("after=%s,%s\n", ibv_port_state_str(port.state), outcome_of_write());
}

int main(int count, char** words) {
  const struct {
    const char* name;
    void (*play)(void);
  } cases[] = {{"make", make},           {"ports", ports},   {"partitions", partitions},
               {"pairs", pairs},         {"order", order},   {"neighbours", neighbours},
               {"datagrams", datagrams}, {"outage", outage}, {"registrations", registrations}};
  CHECK(count == 2);
  struct ibv_device** devices = ibv_get_device_list(NULL);
  CHECK(devices != NULL);
  for (; *devices != NULL; ++devices) {
    open_device(*devices);
    for (size_t index = 0; index < sizeof cases / sizeof *cases; ++index) {
      if (strcmp(cases[index].name, words[1]) == 0) cases[index].play();
    }
  }
  return 0;
}
